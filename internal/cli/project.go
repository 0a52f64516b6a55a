package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// A project is a checkout and its runs.
type project struct {
	flow.Project
	store *run.Store
	runs  []run.State // newest first
}

// withRuns opens the project of the current folder.
func (a *app) withRuns(use func(*project) error) error {
	root, err := a.root()
	if err != nil {
		return err
	}
	p, err := a.openProject(root)
	if err != nil {
		return err
	}
	return use(p)
}

func (a *app) openProject(root string) (*project, error) {
	repo, err := git.Open(root)
	if err != nil {
		return nil, err
	}
	p := &project{Project: flow.Project{Repo: repo, Home: repo.Root}, store: run.NewStore(repo)}
	if p.runs, err = p.store.List(); err != nil {
		fmt.Fprintln(a.stderr, "Warning:", plain.Clean(err.Error()))
	}
	return p, nil
}

func (a *app) loadConfig(p *project) (err error) {
	p.Config, err = config.Load(p.Repo.Root)
	for _, warning := range p.Config.Warnings {
		fmt.Fprintln(a.stderr, "Warning:", plain.Clean(warning))
	}
	p.Config.Warnings = nil
	return err
}

// list returns each feature's latest run, newest first.
func (p *project) list() (latest []run.State) {
	for _, state := range p.runs {
		if !slices.ContainsFunc(latest, func(newer run.State) bool { return newer.Slug == state.Slug }) {
			latest = append(latest, state)
		}
	}
	return latest
}

func (p *project) latest(slug string) (run.State, bool) {
	i := slices.IndexFunc(p.runs, func(state run.State) bool { return state.Slug == slug || isOpenIn(state, slug) })
	if i < 0 {
		return run.State{}, false
	}
	return p.runs[i], true
}

func (p *project) slugs() (slugs []string) {
	for _, state := range p.list() {
		slugs = append(slugs, state.Slug)
	}
	return slugs
}

// withRun finds the latest run of the feature that a person named.
func (a *app) withRun(name string, use func(p *project, state run.State, slug string) error) error {
	return a.withRuns(func(p *project) error {
		if state, found := p.latest(name); found {
			return use(p, state, name)
		}
		feature, err := blueprint.Find(p.Repo.Root, name)
		if err != nil {
			return err
		}
		state, found := p.latest(feature.Slug)
		if !found {
			return fmt.Errorf("%s has no run.%s See the runs with `murmur8 status`", feature.Slug, didYouMean(nearest(feature.Slug, p.slugs())))
		}
		return use(p, state, feature.Slug)
	})
}

func (a *app) completeFeature(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	root, err := a.root()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return blueprint.Features(root), cobra.ShellCompDirectiveNoFileComp
}

// completeRun offers the slugs that have a run and, for answer, the choices.
func (a *app) completeRun(cmd *cobra.Command, args []string, _ string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.withRuns(func(p *project) error { // outside a project there is nothing to offer
		if len(args) == 0 {
			words = p.slugs()
		} else if state, _ := p.latest(args[0]); cmd.Name() == "answer" && len(args) == 1 && state.Question != nil {
			words = state.Question.Choices
		}
		return nil
	})
	return words, cobra.ShellCompDirectiveNoFileComp
}
