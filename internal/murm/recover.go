package murm

import (
	"errors"
	"fmt"

	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/run"
)

func (s *scheduler) confirm() (err error) {
	var answer run.Answer
	var then string
	if s.PullRequest != nil {
		then = ", then push that branch and open a pull request"
	}
	if !s.Features[0].IsForeign {
		answer, err = s.run.Ask(s.ctx, run.Question{Kind: "batch", Choices: []string{"start", "abort"}, Routine: true, Text: fmt.Sprintf(
			"Build %s, %d at a time, and land each on %s once its tests pass%s?", joinSlugs(s.Features), s.Concurrency, git.Head{Ref: s.Base}.Branch(), then)}, s.Options.Yes)
	}
	if err == nil && (answer.Text == "abort" || s.run.Aborting) {
		for _, f := range s.Features {
			err = errors.Join(err, RequestAbort(s.run.State, f.Slug))
		}
	}
	return err
}

// recover picks up what an earlier process left.
func (s *scheduler) recover() {
	s.run.EmitNow(run.Event{Kind: run.Activity, Text: "starting"})
	if err := s.resumeLanding(); err != nil {
		s.stop(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.Features {
		for _, id := range f.Runs {
			if state, err := s.store.Get(id); err == nil {
				s.note(f, state)
			}
		}
		state := s.states[f.Slug]
		isAsked := f.RunID != "" && (state.Question != nil || state.Task != nil)
		switch {
		case f.State == Merged && f.Landed != "" && f.Worktree != "":
			s.due[f.Slug] = true // only its worktree is left to remove
		case f.State == Conflicted && s.Retry && f.Branch != "":
			f.State, f.Reworks = Merging, 0
		case f.State == Waiting && f.RunID == "" && f.Branch != "" && f.Phase == reworking:
			f.State = Merging
		case f.State == Running, f.State == Failed && s.Retry, f.State == Waiting && !isAsked && (s.Retry || state.WaitsFor != flow.ForLimit):
			s.due[f.Slug] = true
		}
		if f.State == Running { // until it has a slot again
			f.State, f.Reason = Waiting, flow.Interrupted
		}
		s.Watcher.Mark(f.Slug, string(f.State), f.Reason)
	}
}
