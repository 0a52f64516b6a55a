package murm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// maxReworks bounds how often one feature goes back to Codey as the base moves under it.
const maxReworks = 3

// A queue is what the merge queue keeps between rounds.
type queue struct {
	scratch *git.Repo
	suite   testrun.Suite
	tested  git.Tree       // the last tree that is known to be the base's
	report  testrun.Report // and its results

	listIgnored sync.Once
	ignoredList []string
	ignoredErr  error
}

// ignored lists what git ignores in the main checkout, once for the whole batch.
func (q *queue) ignored(main *git.Repo) ([]string, error) {
	q.listIgnored.Do(func() { q.ignoredList, q.ignoredErr = main.IgnoredEntries() })
	return q.ignoredList, q.ignoredErr
}

// A step is a feature's whole change, as its branch holds it.
type step struct {
	git.Head
	from    git.Tree
	parent  git.Commit
	message string
	changes []git.Change
}

func (s *scheduler) stepOf(f *Feature, base git.Head) (st step, err error) {
	main := s.project.Repo
	if st.Head, err = main.Tip(f.Branch); err != nil || st.Commit == "" {
		return st, cmp.Or(err, fmt.Errorf("its branch %s is gone", st.Branch()))
	}
	fork, err := main.MergeBase(base.Commit, st.Commit)
	if err != nil {
		return st, err
	}
	commits, err := main.Log(string(st.Commit), "^"+string(fork.Commit))
	if err != nil || len(commits) == 0 {
		return st, err
	}
	own := max(0, slices.IndexFunc(commits, func(c git.Logged) bool { return c.Trailer(flow.FeatureTrailer) == f.Slug }))
	if st.from, st.parent, st.message = fork.Tree, commits[0].Parent, commits[own].Message; commits[own].Trailer(flow.FeatureTrailer) != f.Slug {
		st.message = strings.TrimSpace(st.message) + "\n\n" + flow.FeatureTrailer + ": " + f.Slug + "\n"
	}
	st.changes, err = main.Changes(st.from, st.Tree)
	return st, err
}

// A candidate is the base branch with some features on top, one commit each.
type candidate struct {
	base, top git.Head
	features  []*Feature
	steps     []step
	commits   []git.Commit
}

// land tests features together. If that fails it tries each half, so that only the culprits go back.
func (s *scheduler) land(features []*Feature) error {
	c, err := s.assemble(features)
	if err != nil || len(c.features) == 0 {
		return err
	}
	report, problem, err := s.test(c)
	switch {
	case err != nil:
		return err
	case problem == "":
		return s.advance(c, report)
	case len(c.features) == 1:
		s.sendBack(c.features[0], c.steps[0], "The feature passes by itself, but not together with what has landed on the base branch since.\n"+problem)
		return nil
	}
	half := len(c.features) / 2
	if err := s.land(c.features[:half]); err != nil {
		return err
	}
	return s.land(c.features[half:])
}

func (s *scheduler) assemble(features []*Feature) (c candidate, err error) {
	main := s.project.Repo
	if c.base, err = main.Tip(s.Base); err != nil {
		return c, err
	}
	c.top = c.base
	for _, f := range features {
		st, err := s.stepOf(f, c.base)
		if err != nil {
			s.locked(func() { s.set(f, Conflicted, err.Error()) })
			continue
		}
		tree, conflicts := c.top.Tree, []string(nil)
		if st.changes != nil {
			if tree, conflicts, err = main.Merge(c.top.Tree, st.from, st.Tree); err != nil {
				return c, err
			}
		}
		if len(conflicts) > 0 || tree == c.top.Tree {
			// Behind others it waits for the next round, as they may yet fail.
			if len(c.features) == 0 {
				s.passOver(f, st, conflicts, c.base)
			}
			continue
		}
		if tree, err = main.Rewrite(tree, blueprint.Backlog, func(content []byte) []byte { return blueprint.WithoutBacklogRow(content, f.Slug) }); err != nil {
			return c, err
		}
		commit := st.Commit
		if st.parent != c.top.Commit || tree != st.Tree || f.IsForeign {
			if commit, err = main.NewCommit(c.top.Commit, git.Draft{Tree: tree, Message: st.message}); err != nil {
				return c, err
			}
		}
		c.top.Commit, c.top.Tree = commit, tree
		c.features, c.steps, c.commits = append(c.features, f), append(c.steps, st), append(c.commits, commit)
	}
	return c, nil
}

// passOver deals with a feature that conflicts with the base, or is in it already.
func (s *scheduler) passOver(f *Feature, st step, conflicts []string, base git.Head) {
	if len(conflicts) == 0 {
		s.locked(func() {
			f.Landed, f.Source, s.due[f.Slug] = base.Commit, st.Commit, true
			s.set(f, Merged, "It was on the base branch already")
		})
		return
	}
	problem := "The feature conflicts with the base branch in " + proof.Sample(conflicts) + "."
	suite, _ := testrun.Resolve(s.project.Repo.Root, s.project.Config.Stack) // without one, nothing counts as a test
	if slices.ContainsFunc(conflicts, func(file string) bool { return suite.IsTest(file) || strings.HasPrefix(file, ".blueprint/") }) {
		s.locked(func() { s.set(f, Conflicted, problem+" Tests and documents are locked, so that is for you to settle.") })
		return
	}
	s.sendBack(f, st, problem+"\nIt has been put on top of that branch. Resolve the conflict markers so that both sides keep working.")
}

func (s *scheduler) sendBack(f *Feature, st step, problem string) {
	s.locked(func() {
		if f.Reworks++; f.Reworks > maxReworks {
			s.set(f, Conflicted, problem)
			return
		}
		f.Phase, f.RunID, f.Rework = reworking, "", &flow.Rework{Problem: problem, Files: workspace.Paths(st.changes)}
		s.set(f, Queued, firstLine(problem))
	})
}

// test runs the whole suite on a candidate, in a worktree that holds nothing else.
func (s *scheduler) test(c candidate) (report testrun.Report, problem string, err error) {
	q := &s.queue
	s.run.Emit(run.Event{Kind: run.Activity, Text: "testing " + joinSlugs(c.features) + " on " + c.base.Branch()})
	if q.scratch == nil {
		if q.scratch, err = s.makeWorktree(s.ctx, s.scratchDir(), "", c.base.Commit); err != nil {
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
	if err := s.become(c.top.Commit); err != nil {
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
	return cmp.Or(s.queue.scratch.Become(commit), s.queue.scratch.InitSubmodules(s.project.Repo))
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
