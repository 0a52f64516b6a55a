package murm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// A landing is stored before anything moves, so that one cut off by a crash can be finished.
type landing struct {
	From    git.Head     `json:"from"`
	To      git.Head     `json:"to"`
	Slugs   []string     `json:"slugs"`
	Commits []git.Commit `json:"commits"`
	Sources []git.Commit `json:"sources"` // the branches' tips that were landed
}

// A clash is work of the user's that stands in the way of a landing.
type clash struct {
	reason string
	files  []string
}

func (c clash) Error() string { return c.reason }

// advance lands a candidate that has passed. If it does not, its features are tried again or wait.
func (s *scheduler) advance(c candidate, report testrun.Report) error {
	l, aborts := &landing{From: c.base, To: c.top, Commits: c.commits}, abortRequests(s.run.State)
	for i, f := range c.features {
		if slices.Contains(aborts, f.Slug) {
			return nil
		}
		l.Slugs, l.Sources = append(l.Slugs, f.Slug), append(l.Sources, c.steps[i].Commit)
	}
	s.locked(func() {
		s.Landing = l
		s.save()
	})
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	hasLanded, err := s.finishLanding()
	if hasLanded {
		s.queue.tested, s.queue.report = c.top.Tree, report
	}
	if obstacle, ok := errors.AsType[clash](err); ok {
		s.holdBack(c, obstacle)
		return nil
	}
	return err
}

// resumeLanding finishes what a crash cut off. If something is in the way now, the queue will meet it again.
func (s *scheduler) resumeLanding() error {
	if s.Landing == nil {
		return nil
	}
	_, err := s.finishLanding()
	if _, ok := errors.AsType[clash](err); ok {
		return nil
	}
	return err
}

// holdBack keeps the features that clash with the user's work waiting. The rest are tried again.
func (s *scheduler) holdBack(c candidate, obstacle clash) {
	var touching []*Feature
	for i, f := range c.features {
		if slices.ContainsFunc(c.steps[i].changes, func(change git.Change) bool { return slices.Contains(obstacle.files, change.Path()) }) {
			touching = append(touching, f)
		}
	}
	if touching == nil {
		touching = c.features
	}
	s.locked(func() {
		for _, f := range touching {
			s.set(f, Waiting, "It has passed, but "+obstacle.reason+", then resume")
		}
	})
}

// finishLanding makes the stored landing, unless the base branch has moved elsewhere, and notes the outcome.
func (s *scheduler) finishLanding() (hasLanded bool, err error) {
	l := s.Landing
	tip, err := s.baseTip()
	if err != nil {
		return false, err
	}
	if tip == l.From {
		err = s.move(l)
		if _, isClash := errors.AsType[clash](err); err != nil && !isClash {
			if now, _ := s.baseTip(); now == l.From {
				return false, err
			}
			err = nil // the user has committed in that very moment
		}
	}
	if tip, failure := s.baseTip(); failure != nil {
		return false, failure
	} else if hasLanded = tip == l.To; !hasLanded {
		common, _ := s.project.Repo.MergeBase(tip.Commit, l.To.Commit) // a commit that never landed may have been collected
		hasLanded = common.Commit == l.To.Commit
	}
	s.locked(func() {
		for i, slug := range l.Slugs {
			if f := s.Feature(slug); hasLanded {
				f.Landed, f.Source, s.due[slug] = l.Commits[i], l.Sources[i], true
				s.mark(f, Merged, "")
			}
		}
		s.Landing = nil
		s.save()
	})
	return hasLanded, err
}

// move brings the checkout that has the base branch along, and then moves the branch. In the other
// order, a crash would leave a checkout whose next commit silently takes the features back out.
func (s *scheduler) move(l *landing) error {
	s.worktrees.Lock()
	checkout, err := s.project.Repo.CheckoutOf(s.Base)
	s.worktrees.Unlock()
	if errors.Is(err, git.ErrRebasing) {
		return clash{reason: err.Error() + ". Finish or abort that"}
	} else if err != nil {
		return err
	}
	run.Failpoint("before landing")
	if checkout != nil {
		// A run in that checkout would take the landing for its agent's doing.
		unlock, err := run.NewStore(checkout).LockCheckout()
		if err != nil {
			return clash{reason: err.Error()}
		}
		defer unlock() //nolint:errcheck // the kernel drops it with the process at the latest
		if err := s.carry(checkout, l); err != nil {
			return err
		}
	}
	run.Failpoint("within landing")
	err = s.project.Repo.MoveBranch(l.From, l.To.Commit, "murmur8: land "+strings.Join(l.Slugs, ", "))
	run.Failpoint("after landing")
	return err
}

func (s *scheduler) carry(checkout *git.Repo, l *landing) error {
	if err := checkout.CheckSettled(); err != nil {
		return clash{reason: err.Error()}
	}
	var seeds []git.Entry
	s.locked(func() {
		for _, slug := range l.Slugs {
			seeds = append(seeds, s.Feature(slug).Seeds...)
		}
	})
	carry, err := checkout.PlanCarry(l.From.Tree, l.To.Tree, seeds, blueprint.Backlog)
	if err != nil {
		return err
	}
	if len(carry.Blocked) > 0 {
		return clash{"your uncommitted work in " + proof.Sample(carry.Blocked) + " conflicts with it. Commit or stash that", carry.Blocked}
	}
	if err := checkout.Apply(carry, savedRef(s.run.ID, "before-"+l.To.Commit.Short())); err != nil {
		return err
	}
	return blueprint.RemoveFromBacklog(checkout.Root, l.Slugs...)
}

// tidy removes a landed feature's worktree and branch, and puts its commit on record.
func (s *scheduler) tidy(f *Feature) {
	err := s.removeWorktree(f)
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
