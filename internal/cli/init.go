package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/agent"
	"murmur8/internal/ci"
	"murmur8/internal/config"
	"murmur8/internal/git"
	"murmur8/internal/plain"
	"murmur8/internal/scaffold"
	"murmur8/internal/testrun"
	"murmur8/internal/tui"
)

func (a *app) initCommand() *cobra.Command {
	var service string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up murmur8 in the current folder",
		Long: `Make the current folder a murmur8 project, even inside a larger repository.

It writes the templates and personas to .blueprint/, makes .business_context/,
detects the stack, and adds a few lines to .env and .gitignore. It only adds
what is missing, so it is safe to repeat.`,
		Example:           "  murmur8 init\n  cd services/billing && murmur8 init\n  murmur8 init --ci github",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			root, err := os.Getwd()
			if err != nil {
				return err
			}
			if service == "" {
				return a.initProject(root)
			}
			repo, err := git.Open(root)
			if err != nil {
				return err
			}
			if err := a.initProject(root); err != nil {
				return err
			}
			return a.initWorkflows(repo)
		},
	}
	choiceFlag(cmd, &service, "ci", "also write workflows that verify pull requests and build batches, for a `SERVICE`", []string{"github"})
	return cmd
}

func (a *app) initWorkflows(repo *git.Repo) error {
	changes, err := ci.InstallGitHub(repo)
	fmt.Fprintln(a.stdout, "\nGitHub Actions, in", plain.Clean(repo.Top))
	a.printChanges(changes, scaffold.Created)
	a.printChanges(changes, scaffold.Kept)
	if err == nil {
		fmt.Fprint(a.stdout, `Before they can run:
  Set the repository variables MURMUR8_SOURCE (a git URL of murmur8's source) and MURMUR8_COMMIT. No binary is published.
  Add what your tests need to .github/murmur8-setup.sh.
  For batches, set the secret ANTHROPIC_API_KEY, or name another agent in that file.
`)
	}
	return err
}

func (a *app) initProject(root string) error {
	changes, err := scaffold.Init(root)
	if err != nil {
		return err
	}
	if stack, ok := testrun.Detect(root); ok {
		if err := config.SaveStack(root, stack); err != nil {
			return err
		}
	}
	cfg, err := config.Load(root)
	if err != nil {
		return err
	}

	count := map[scaffold.Action]int{}
	for _, change := range changes {
		count[change.Action]++
	}
	if count[scaffold.Created]+count[scaffold.Updated] == 0 {
		fmt.Fprintf(a.stdout, "murmur8 is already set up in %s\n", plain.Clean(root))
	} else {
		fmt.Fprintf(a.stdout, "Set up murmur8 in %s (%s written)\n", plain.Clean(root), countOf(count[scaffold.Created]+count[scaffold.Updated], "file"))
	}
	a.printChanges(changes, scaffold.Kept)
	fmt.Fprintln(a.stdout)
	tui.Table(a.stdout, nil, findings(root, cfg))

	fmt.Fprintln(a.stdout, "\nNext:")
	if _, err := git.Open(root); errors.Is(err, git.ErrNotRepository) {
		fmt.Fprintln(a.stdout, "  git init          # this folder is not in a git repository yet")
	}
	if n := count[scaffold.Outdated]; n > 0 {
		fmt.Fprintf(a.stdout, "  murmur8 update    # %s from another version\n", countOf(n, "file"))
	}
	if count[scaffold.Created] > 0 {
		fmt.Fprintln(a.stdout, "  git status        # commit the new files yourself; a run commits only its feature")
	}
	fmt.Fprintln(a.stdout, `  murmur8 implement <name> --describe "..."`)
	return nil
}

// findings says what a run would use, or what stands in its way.
func findings(root string, cfg config.All) [][]string {
	parts := append([]string{cfg.Stack.Language, cfg.Stack.TestRunner}, cfg.Stack.Frameworks...)
	stack := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
	suite, err := testrun.Resolve(root, cfg.Stack)
	tests := suite.Command
	if err != nil {
		tests = err.Error()
	}
	agentName := cmp.Or(cfg.Agents.Agent, agent.Default())
	if _, err := agent.New(agentName, cfg.Agents.Command); err != nil {
		agentName = err.Error()
	} else if _, err := exec.LookPath(agentName); err != nil && agentName != "command" {
		agentName += " is not on PATH; `murmur8 validate` says what to do"
	}
	return [][]string{{"Stack:", cmp.Or(stack, "not recognised")}, {"Tests:", tests}, {"Agent:", agentName}}
}
