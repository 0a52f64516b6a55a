package murm

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// A landing is stored before the base branch moves, so that a crash in the middle can be finished.
type landing struct {
	From    git.Head     `json:"from"`
	To      git.Head     `json:"to"`
	Slugs   []string     `json:"slugs"`
	Commits []git.Commit `json:"commits"`
	Sources []git.Commit `json:"sources"` // the branches' tips that were landed
}

// planCarry works out how the main checkout follows the base branch, if it has that branch.
func (s *scheduler) planCarry(l *landing) (carry git.Carry, isCheckedOut bool, err error) {
	main := s.project.Repo
	if head, err := main.Head(); err != nil || head.Ref != s.Base {
		return carry, false, err
	}
	var seeds []git.Entry
	s.locked(func() {
		for _, slug := range l.Slugs {
			seeds = append(seeds, s.Feature(slug).Seeds...)
		}
	})
	carry, err = main.PlanCarry(l.From.Tree, l.To.Tree, seeds, blueprint.Backlog)
	return carry, true, err
}

// advance moves the base branch to a candidate that has passed.
func (s *scheduler) advance(c candidate, report testrun.Report) error {
	main, l := s.project.Repo, &landing{From: c.base, To: c.top, Commits: c.commits}
	for i, f := range c.features {
		l.Slugs, l.Sources = append(l.Slugs, f.Slug), append(l.Sources, c.steps[i].Commit)
	}
	if tip, err := main.Tip(s.Base); err != nil || tip != c.base {
		return err // it has moved, so the features are tested again on top of that
	}
	carry, isCheckedOut, err := s.planCarry(l)
	if err != nil {
		return err
	}
	var unsettled error
	if isCheckedOut {
		unsettled = main.CheckSettled()
	}
	if len(carry.Blocked) > 0 || unsettled != nil {
		s.holdBack(c, carry.Blocked, unsettled)
		return nil
	}
	s.locked(func() {
		s.Landing = l
		s.save()
	})
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	run.Failpoint("before landing")
	moveErr := main.MoveBranch(c.base, c.top.Commit, "murmur8: land "+strings.Join(l.Slugs, ", "))
	run.Failpoint("after landing")
	if tip, _ := main.Tip(s.Base); moveErr != nil && tip == c.base {
		return moveErr
	}
	s.queue.tested, s.queue.report = c.top.Tree, report
	return s.finishLanding()
}

// holdBack keeps the features whose landing would clash with the user's work waiting. The rest are tried again.
func (s *scheduler) holdBack(c candidate, blocked []string, unsettled error) {
	touches := func(i int) bool {
		return slices.ContainsFunc(workspace.Paths(c.steps[i].changes), func(name string) bool { return slices.Contains(blocked, name) })
	}
	isAnyNamed := false
	for i := range c.features {
		isAnyNamed = isAnyNamed || touches(i)
	}
	reason := "It has passed, but your uncommitted work in " + proof.Sample(blocked) + " conflicts with it. Commit or stash that, then resume"
	if unsettled != nil {
		reason = "It has passed, but " + unsettled.Error() + ", then resume"
	}
	s.locked(func() {
		for i, f := range c.features {
			if touches(i) || !isAnyNamed {
				s.set(f, Waiting, reason)
			}
		}
	})
}

// finishLanding does all that follows the move of the base branch, if that move was made.
func (s *scheduler) finishLanding() error {
	main, l := s.project.Repo, s.Landing
	if l == nil {
		return nil
	}
	tip, err := main.Tip(s.Base)
	if err != nil {
		return err
	}
	common, _ := main.MergeBase(tip.Commit, l.To.Commit) // a commit that never landed may have been collected
	if common.Commit == l.To.Commit && tip.Commit == l.To.Commit {
		carry, isCheckedOut, err := s.planCarry(l)
		if err == nil && isCheckedOut {
			err = cmp.Or(main.Apply(carry, savedRef(s.run.ID, "before-"+l.To.Commit.Short())), blueprint.RemoveFromBacklog(main.Root, l.Slugs...))
		}
		if err != nil {
			return err
		}
	}
	s.locked(func() {
		for i, slug := range l.Slugs {
			if f := s.Feature(slug); common.Commit == l.To.Commit {
				f.Landed, f.Source, s.due[slug] = l.Commits[i], l.Sources[i], true
				s.set(f, Merged, "")
			}
		}
		s.Landing = nil
		s.save()
	})
	return nil
}

// tidy removes a landed feature's worktree and branch, and puts its commit on record.
func (s *scheduler) tidy(f *Feature) {
	err := s.removeWorktree(f, f.Source)
	if len(f.Runs) > 0 {
		err = cmp.Or(err, s.store.Amend(f.Runs[len(f.Runs)-1], func(state *run.State) { state.CommitHash = string(f.Landed) }),
			history.SetCommit(s.project.Home, f.Runs, string(f.Landed)))
	}
	if err != nil {
		s.run.Emit(run.Event{Kind: run.Warning, Text: f.Slug + " has landed, but could not be tidied up: " + err.Error()})
		return
	}
	s.locked(func() {
		f.Worktree = ""
		s.save()
	})
}
