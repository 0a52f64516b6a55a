package murm

import (
	"slices"
	"strings"
	"time"

	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// maxReworks bounds how often one feature goes back to Codey as the base moves under it.
const maxReworks = 3

// unmarked is why some conflicts are not Codey's: he would see one side alone, and drop the other unnoticed.
const unmarked = "A deleted, moved or binary file cannot be merged line by line"

// A queue is what the merge queue keeps between rounds.
type queue struct {
	scratch   *git.Repo
	suite     testrun.Suite
	tested    git.Tree            // the last tree that is known to be the base's
	report    testrun.Report      // and its results
	failed    map[git.Tree]string // this round's trees that did not pass, and why
	installed installation
}

// land tests features together. If that fails it tries each half, so that only the culprits go back.
func (s *scheduler) land(features []*Feature) error {
	c, err := s.assemble(features)
	if err != nil || len(c.features) == 0 {
		return err
	}
	// Once the first half has landed, the second makes the very tree that failed.
	var report testrun.Report
	problem := s.queue.failed[c.top.Tree]
	if problem == "" {
		report, problem, err = s.test(c)
		s.queue.failed[c.top.Tree] = problem
	}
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

// passOver deals with a feature that conflicts with the base, or is in it already.
func (s *scheduler) passOver(f *Feature, st step, merged git.Tree, conflicts []string, base git.Head) {
	if len(conflicts) == 0 {
		s.locked(func() {
			f.Landed, f.Source, s.due[f.Slug] = base.Commit, st.Commit, true
			s.set(f, Merged, "It was on the base branch already")
		})
		return
	}
	problem := "The feature conflicts with the base branch in " + proof.Sample(conflicts) + "."
	suite, _ := testrun.Resolve(s.project.Repo.Root, s.project.Config.Stack) // without one, nothing counts as a test
	var refusal string
	if slices.ContainsFunc(conflicts, func(file string) bool { return suite.IsTest(file) || strings.HasPrefix(file, ".blueprint/") }) {
		refusal = "Tests and documents are locked"
	} else if marked, _ := s.project.Repo.Marked(merged, conflicts); len(marked) < len(conflicts) {
		refusal = unmarked
	}
	if refusal != "" {
		s.locked(func() {
			s.set(f, Conflicted, problem+" "+refusal+", so that is for you to settle: merge "+base.Branch()+" into its branch, then resume.")
		})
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
		f.Files, f.HasTurn = f.Rework.Files, false
		s.set(f, Queued, plain.FirstLine(problem))
	})
}

// gatherTime is the longest that a finished feature waits for others to be tested with.
const gatherTime = 2 * time.Minute

// considerQueue starts the merge queue, once waiting for more features would hold something up.
func (s *scheduler) considerQueue(aborts []string) {
	ready := slices.DeleteFunc(slices.Clone(s.Features), func(f *Feature) bool {
		return f.State != Merging || s.working[f.Slug] != nil || slices.Contains(aborts, f.Slug)
	})
	isSpecifying := slices.ContainsFunc(s.Features, func(f *Feature) bool { return f.Phase == specifying && s.working[f.Slug] != nil })
	if len(ready) == 0 || s.inQueue != nil || isSpecifying {
		return
	}
	isAwaited := slices.ContainsFunc(ready, func(f *Feature) bool {
		return time.Since(s.readyAt[f.Slug]) > gatherTime || slices.ContainsFunc(s.Features, func(other *Feature) bool {
			return other.State == Queued && slices.Contains(other.Needs, f.Slug) || !other.HasTurn && other.Files != nil && !other.IsSettled() && s.blocker(other) == f.Slug
		})
	})
	if !isAwaited && len(ready) < max(2, s.Concurrency) && len(s.working) > 0 {
		return
	}
	s.inQueue, s.queue.failed = ready, map[git.Tree]string{}
	go func() {
		if err := s.land(ready); err != nil {
			s.stop(err)
		}
		s.locked(func() { s.inQueue = nil })
	}()
}
