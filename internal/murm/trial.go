package murm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// test runs the whole suite on a candidate, in a worktree that holds nothing else.
func (s *scheduler) test(c candidate) (report testrun.Report, problem string, err error) {
	q := &s.queue
	s.run.Emit(run.Event{Kind: run.Activity, Text: "testing " + joinSlugs(c.features) + " on " + c.base.Branch()})
	if q.scratch == nil {
		if err := os.RemoveAll(s.scratchDir()); err != nil { // left by a crash, if it is there
			return report, "", err
		}
		if q.scratch, err = s.addWorktree(s.scratchDir(), "", c.base.Commit); err != nil {
			return report, "", err
		}
		if q.suite, err = testrun.Resolve(q.scratch.Root, s.project.Config.Stack); err != nil {
			return report, "", err
		}
	}
	suite := func(only []string) (testrun.Report, error) {
		if only == nil {
			s.locked(func() { s.SuiteRuns++ })
		}
		return q.suite.Run(s.ctx, q.scratch.Root, only)
	}
	if q.tested != c.base.Tree {
		if err := s.become(c.base.Commit); err != nil {
			return report, "", err
		}
		if q.report, err = suite(nil); err != nil {
			return report, "", err
		}
		q.tested = c.base.Tree
	}
	if err := s.become(c.top.Commit); errors.Is(err, errSetUp) && context.Cause(s.ctx) == nil {
		// If the base can be set up, it is the features that break it.
		return report, err.Error(), s.become(c.base.Commit)
	} else if err != nil {
		return report, "", err
	}

	report, verdict, err := s.barFor(c).Judge(suite)
	if errors.Is(err, testrun.ErrTimeout) && context.Cause(s.ctx) == nil {
		return report, err.Error(), nil
	}
	if len(verdict.Problems) > 0 {
		problem = strings.Join(verdict.Problems, "\n") + "\n\nThe runner's output:\n" + report.Output
	}
	return report, problem, err
}

func (s *scheduler) become(commit git.Commit) error {
	if err := s.queue.scratch.Become(commit); err != nil {
		return err
	}
	// Again for each tree, as a feature may bring a dependency or change what is generated.
	return s.setUp(s.ctx, s.queue.scratch, s.queue.installed)
}

// barFor requires each feature's mapped tests, read from the candidate itself, and all that passed on the base.
func (s *scheduler) barFor(c candidate) proof.Bar {
	scratch, bar := flow.Project{Repo: s.queue.scratch}, proof.Bar{Baseline: s.queue.report}
	for i, f := range c.features {
		sources := map[string]string{}
		for _, change := range c.steps[i].changes {
			if name := change.Path(); s.queue.suite.IsTest(name) && testrun.IsSource(name) {
				// Its own run has had any change to an old test approved.
				sources[name], _ = read(scratch, name)
				bar.Rewritten = append(bar.Rewritten, name)
			}
		}
		testSpec, _ := read(scratch, blueprint.Feature{Slug: f.Slug}.TestSpec())
		rows, _ := blueprint.ParseTestSpec(testSpec) // a branch without one must only break nothing
		claims, _ := proof.Locate(rows, sources)
		for _, claim := range claims {
			if claim.Guard = true; len(claim.Files) > 0 {
				bar.Claims = append(bar.Claims, claim)
			}
		}
	}
	return bar
}

func (s *scheduler) scratchDir() string {
	return filepath.Join(worktreeDir(s.project), fmt.Sprintf("merge-%.8s", s.run.ID))
}

func (s *scheduler) removeScratch() {
	if _, err := os.Stat(s.scratchDir()); err == nil {
		_ = s.project.Repo.RemoveWorktree(s.scratchDir()) // the next process replaces it if it stays
	}
}
