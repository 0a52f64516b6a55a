package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/github"
	"murmur8/internal/proof"
	"murmur8/internal/testrun"
)

// An Outline is what a run would do.
type Outline struct {
	Slug        string `json:"slug"`
	Branch      string `json:"branch"`
	TestCommand string `json:"testCommand"`
	Converses   bool   `json:"converses"` // it would start with a conversation
	Calls       []Call `json:"calls"`
}

// A Call is one planned agent call.
type Call struct {
	Persona string   `json:"persona"`
	Stages  []string `json:"stages"`
	Agent   string   `json:"agent"`
	Model   string   `json:"model,omitempty"`
}

// Preflight finds what would stop a run, before any model is paid for.
// It changes nothing.
func Preflight(ctx context.Context, project Project, flow string, feature blueprint.Feature, opts Options) (Outline, error) {
	if flow != Fix && !project.IsSetUp() {
		return Outline{}, errors.New("this project is not set up yet. Run `murmur8 init` in its top folder")
	}
	if err := project.CheckFeature(flow, feature, opts); err != nil {
		return Outline{}, err
	}
	head, err := project.Repo.Head()
	if err != nil {
		return Outline{}, err
	}
	suite, err := testrun.Resolve(project.Repo.Root, project.Config.Stack)
	var problems []error
	if opts.needsTests() && !opts.excuses(err) {
		problems = append(problems, err)
	}
	if !opts.NoValidate && !opts.NoCommit {
		problems = append(problems, project.Repo.CheckReady())
	}
	if opts.PullRequest {
		problems = append(problems, github.Check(ctx, project.Repo.Root))
	}

	outline := Outline{Slug: feature.Slug, Branch: head.Branch(), TestCommand: suite.Command}
	_, hasSystemSpec := project.read(blueprint.SystemSpec)
	_, hasSpec := project.read(feature.Spec())
	system, own := opts.Converses(hasSystemSpec, hasSpec)
	outline.Converses = flow == Implement && (system || own)
	checked := map[config.Choice]bool{}
	stages := StageNames[max(0, slices.Index(StageNames, opts.FromStage)):]
	if flow == Fix {
		stages = []string{"nigel-tests", "codey-implement"}
	}
	for _, name := range stages {
		persona, _, _ := strings.Cut(name, "-")
		if persona == "cass" && opts.SkipStories && !opts.WithStories {
			continue
		}
		if last := len(outline.Calls) - 1; last >= 0 && outline.Calls[last].Persona == persona && outline.Calls[last].Stages[0] != opts.PauseAfter {
			outline.Calls[last].Stages = append(outline.Calls[last].Stages, name)
			continue
		}
		choice := opts.choice(project.Config.Agents, persona)
		outline.Calls = append(outline.Calls, Call{persona, []string{name}, cmp.Or(choice.Agent, agent.Default()), choice.Model})
		// The host's own CLI needs no check: if it cannot run, the host gets tasks.
		isHost := choice.Agent == agent.Host || opts.Surrounding != "" && opts.Agent == "" && project.Config.Agents.For(persona).Agent == ""
		if choice.Model = ""; !checked[choice] && !isHost {
			checked[choice] = true
			player, err := agent.New(choice.Agent, choice.Command)
			if err == nil && !opts.NoValidate {
				err = player.Check(ctx)
			}
			problems = append(problems, err)
		}
	}
	return outline, errors.Join(problems...)
}

// IsSetUp reports whether init has been run.
func (p Project) IsSetUp() bool {
	entries, _ := os.ReadDir(p.Repo.Abs(".blueprint"))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != path.Base(tasksDir) })
}

// CheckFeature is the part of Preflight that depends on the feature.
func (p Project) CheckFeature(flow string, feature blueprint.Feature, opts Options) error {
	if err := p.checkSizes(feature); err != nil {
		return err
	}
	evidence, isBuilt := p.read(feature.Evidence())
	if err := proof.CheckEvidenceVersion(feature.Evidence(), evidence); err != nil {
		return err
	}
	if isBuilt && flow == Implement && opts.FromStage == "" && !opts.Interactive {
		return fmt.Errorf("%s has been built already: see %s. To change it: murmur8 refine %[1]s. To run it again, or to commit what an aborted run left, say where from, as in --from-stage codey-implement", feature.Slug, feature.Evidence())
	}
	from := slices.Index(StageNames, opts.FromStage)
	for _, need := range []struct{ stage, file string }{{"alex", feature.Spec()}, {"nigel-spec", feature.TestSpec()}, {"codey-plan", feature.Plan()}} {
		if _, found := p.read(need.file); !found && from > slices.Index(StageNames, need.stage) {
			return fmt.Errorf("--from-stage %s needs %s, which is missing. Use --from-stage %s", opts.FromStage, need.file, need.stage)
		}
	}
	return nil
}

// checkSizes refuses a document that prompts would show whole, and that no model could read.
func (p Project) checkSizes(feature blueprint.Feature) error {
	const maxDocument = 1 << 20
	documents, _ := fs.Glob(os.DirFS(p.Repo.Abs(feature.Dir())), "*.md") // the pattern is valid
	names := append(p.instructions(), feature.TestSpec())
	for _, name := range documents {
		names = append(names, path.Join(feature.Dir(), name))
	}
	for _, name := range names {
		if info, err := os.Stat(p.Repo.Abs(name)); err == nil && info.Size() > maxDocument && name != feature.Evidence() {
			return fmt.Errorf("%s is over the limit of %d MB for a document that agents are shown whole. Shorten it, or move its data to another file", name, maxDocument>>20)
		}
	}
	return nil
}
