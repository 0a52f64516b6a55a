package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
	"murmur8/internal/demo"
	"murmur8/internal/flow"
	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/tui"
	"murmur8/internal/workload"
)

func (a *app) demoCommand() *cobra.Command {
	var refines, flocks bool
	var realAgent string
	cmd := &cobra.Command{
		Use: "demo [folder]", Short: "Watch one feature being built and proven, with no login",
		Long: `Builds late fees for a small library program, in a new folder. The engine, git and the tests are
real. The agents' replies are replayed from a recording, so no model is called. It needs Go.
With --agent, your own model builds the feature instead, at your own cost.`,
		Example: "  murmur8 demo\n  murmur8 demo ~/murmur8-demo --refine\n  murmur8 demo --murm\n  murmur8 demo --agent claude",
		Args:    needsArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			p, err := a.openDemo(ctx, strings.Join(args, ""), realAgent, flocks)
			if err != nil {
				return err
			} else if flocks {
				return a.demoBatch(ctx, p)
			}
			return a.demo(ctx, p, refines)
		},
	}
	cmd.Flags().BoolVar(&refines, "refine", false, "go on to refine the feature, which asks for your approval twice")
	cmd.Flags().BoolVar(&flocks, "murm", false, "build three features at once, and land them through the merge queue")
	cmd.Flags().StringVar(&realAgent, "agent", "", "have this agent `CLI` do the work, with your login, in place of the recording")
	cmd.MarkFlagsMutuallyExclusive("refine", "murm", "agent")
	return cmd
}

// demoPace slows each reply down, so that a person can follow the board.
const demoPace = time.Second

func (a *app) openDemo(ctx context.Context, dir, realAgent string, isPaced bool) (*project, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	replay := plain.ShellWord(self) + " demo-replay"
	if isPaced && tui.IsTerminal(a.stderr) {
		replay += " --paced"
	}
	settings, notice := map[string]string{"agent": "command", "command": replay}, "The agents' replies are REPLAYED from a recording; no model is called."
	if realAgent != "" {
		player, err := agent.New(realAgent, "")
		if err == nil {
			err = player.Check(ctx)
		}
		if err != nil {
			return nil, err
		}
		settings, notice = map[string]string{"agent": realAgent}, "The agent is "+realAgent+", with your login and at your cost."
	}
	if dir, err = demo.Create(ctx, dir, settings); err != nil {
		return nil, err
	}
	fmt.Fprintf(a.stderr, "Demo in %s\n%s\nThe engine, git and the tests are real.\n\n", plain.Clean(dir), notice)
	return a.openProject(dir)
}

func (a *app) demoBatch(ctx context.Context, p *project) error {
	if err := a.loadConfig(p); err != nil {
		return err
	}
	for _, slug := range demo.Slugs() {
		if err := addToBacklog(p.Repo.Root, blueprint.BacklogRow{Status: blueprint.Ready, Priority: "P2", Effort: "S", Slug: slug, Description: demo.Request(slug)}); err != nil {
			return err
		}
	}
	if err := a.startBatch(ctx, p, demo.Slugs(), runOptions{Options: flow.Options{Yes: true}}); err != nil {
		return err
	}
	fmt.Fprint(a.stdout, plain.Clean(fmt.Sprintf(`
Each feature was REPLAYED in a worktree of its own. main moved only once their tests had passed together.

Where to look:
  cd %s
  git log --stat
  murmur8 murm status --detailed
  murmur8 rollback renewals
`, plain.ShellWord(p.Repo.Root))))
	return nil
}

func (a *app) demo(ctx context.Context, p *project, refines bool) error {
	dir := p.Repo.Root
	if err := a.implement(ctx, p, workload.Slug, runOptions{Options: flow.Options{Request: workload.Request(), Yes: true}}); err != nil {
		return err
	}
	feature := blueprint.Feature{Slug: workload.Slug}
	if refines {
		feedback := workload.Refinements()[0].Feedback
		fmt.Fprintf(a.stderr, "\nNow a refinement, also REPLAYED, in %s\nThe feedback: %s\n\n", plain.Clean(dir), feedback)
		if err := a.start(ctx, p, flow.Refine, feature, runOptions{Options: flow.Options{Request: feedback, Yes: true}}); err != nil {
			return err
		}
	}
	evidence, err := os.ReadFile(p.Repo.Abs(feature.Evidence()))
	if err != nil {
		return err
	}
	record, err := proof.ReadEvidence(feature.Evidence(), string(evidence))
	if err != nil {
		return err
	}
	var rows [][]string
	for _, row := range record.Rows {
		rows = append(rows, []string{row.Criterion.String(), row.Criterion.Title, row.TestID, string(row.Before), string(row.After)})
	}
	fmt.Fprintln(a.stdout)
	tui.Table(a.stdout, []string{"Criterion", "Title", "Test", "Before", "After"}, rows)
	fmt.Fprint(a.stdout, plain.Clean(fmt.Sprintf(`
%s

Where to look:
  cd %s
  git show --stat
  ls %s
  murmur8 logs %s --full

For a feature of your own, with a real agent, run `+"`murmur8 init`"+` in your project.
`, cmp.Or(strings.Join(record.Limits, "\n"), "Every check ran in full."), plain.ShellWord(dir), feature.Dir(), feature.Slug)))
	return nil
}

// replayCommand is the agent that the demo runs.
func (a *app) replayCommand() *cobra.Command {
	var isPaced bool
	cmd := &cobra.Command{
		Use: "demo-replay", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			slug, stage := os.Getenv("MURMUR8_SLUG"), os.Getenv("MURMUR8_STAGE")
			if !slices.Contains(demo.Slugs(), slug) {
				return errors.New("the demo's agent only replays " + strings.Join(demo.Slugs(), ", ") + ". For a real one: murmur8 agent-config reset")
			}
			if isPaced {
				time.Sleep(demoPace)
			}
			reply := demo.Reply(slug, strings.Split(stage, ","))
			if os.Getenv("MURMUR8_FLOW") == flow.Refine {
				read := func(path string) string {
					data, _ := os.ReadFile(path)
					return string(data)
				}
				refinement, found := workload.Pending(stage, read)
				if !found || slug != workload.Slug {
					return errors.New("the demo has no further refinement recorded")
				}
				reply = refinement.Reply(stage, read)
			}
			_, err := io.WriteString(a.stdout, reply)
			return err
		},
	}
	cmd.Flags().BoolVar(&isPaced, "paced", false, "wait before replying")
	return cmd
}
