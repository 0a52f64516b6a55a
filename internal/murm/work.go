package murm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/run"
)

var errTimedOut = errors.New("timed out")

// work takes a feature's run as far as it can go, starting one if this phase has none.
func (s *scheduler) work(ctx context.Context, f *Feature) {
	limit := s.project.Config.Murm.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
	defer cancel()
	state, err := s.execute(ctx, f, false)
	if err == nil && state.Status == run.Succeeded && f.Phase == reworking {
		err = s.adoptRework(f, state)
	}
	s.locked(func() {
		switch {
		case !state.Over() && errors.Is(context.Cause(ctx), errTimedOut):
			f.TimedOut = true
			s.set(f, Failed, fmt.Sprintf("It ran for more than %s. To allow more: murmur8 murm-config set timeout MINUTES", limit))
		case !state.Over() && ctx.Err() != nil:
			s.set(f, Waiting, flow.Interrupted)
		case f.Phase == reworking && (err != nil || state.Status == run.Failed || state.Question != nil && state.Question.Kind == "retry"):
			why := cmp.Or(state.Reason, fmt.Sprint(err))
			if state.Question != nil {
				why, _, _ = strings.Cut(state.Question.Text, "\n\nYou can edit")
			}
			// The next try starts afresh, from the branch and the base as they are then.
			_ = s.store.Amend(f.RunID, func(state *run.State) {
				state.Status, state.Question, state.Reason = run.Aborted, nil, "Codey could not mend it"
			})
			f.RunID = ""
			s.set(f, Conflicted, f.Rework.Problem+"\nCodey could not mend that. "+why)
		case err != nil:
			s.set(f, Failed, err.Error())
		default:
			s.follow(f, state)
		}
	})
}

// follow moves a feature on by how its run stands. The caller holds the lock.
func (s *scheduler) follow(f *Feature, state run.State) {
	switch {
	case state.Status == run.Aborted:
		s.set(f, Aborted, state.Reason)
	case state.Status == run.Failed:
		s.set(f, Failed, state.Reason)
	case state.Question != nil:
		s.set(f, Waiting, state.Question.Text)
	case state.Task != nil:
		s.set(f, Waiting, "a task for the host")
	case state.Status == run.Waiting:
		if state.WaitsFor == flow.ForLimit {
			s.pause = cmp.Or(s.pause, state.Reason)
		}
		s.set(f, Waiting, state.Reason)
	case f.Phase == specifying:
		f.Phase, f.RunID, f.IsSpecified = building, "", true
		spec, _ := read(s.project, blueprint.Feature{Slug: f.Slug}.Spec())
		known := f.Needs
		f.Needs = append(needs(f.Slug, s.Slugs(), spec), known...)
		if _, err := s.waves(); err != nil {
			f.Needs = known
			s.run.Emit(run.Event{Kind: run.Warning, Text: "Passing over what " + f.Slug + "'s new spec depends on: " + err.Error()})
		}
		s.set(f, Queued, "")
	case state.CommitHash == "":
		s.set(f, Merged, "Not committed: the work is in "+cmp.Or(f.Worktree, "your working tree"))
	case s.InPlace:
		f.Landed = git.Commit(state.CommitHash)
		s.set(f, Merged, "")
	default:
		f.Phase, f.RunID = reworking, "" // which is all that it could still need
		s.set(f, Merging, "")
	}
}

// execute opens or creates the feature's run, and runs it.
func (s *scheduler) execute(ctx context.Context, f *Feature, aborts bool) (state run.State, err error) {
	if f.RunID != "" {
		if state, err = s.store.Get(f.RunID); err != nil || state.Over() {
			s.locked(func() { s.note(f, state) })
			return state, err
		}
	}
	project := s.project
	if project.Batch = s; !s.InPlace && f.Phase != specifying {
		project.Repo, err = s.checkoutFor(ctx, f)
	} else if s.InPlace && f.RunID == "" {
		err = s.checkOnBase()
	}
	if err != nil {
		return state, err
	}
	r, err := s.open(run.NewStore(project.Repo), f, state)
	if err != nil {
		return state, err
	}
	defer r.Close()
	show := s.Watcher.Feature(f.Slug)
	r.Aborting = r.Aborting || aborts
	r.Watch = func(e run.Event) {
		if show(e); e.Kind == run.Spent {
			s.locked(func() { s.costs[r.ID] = e.Cost })
		}
	}
	err = flow.Execute(ctx, project, r)
	s.locked(func() { s.note(f, r.State) })
	return r.State, err
}

func (s *scheduler) checkOnBase() error {
	head, err := s.project.Repo.Head()
	if err == nil && head.Ref != s.Base {
		err = fmt.Errorf("the batch began on %s, but %s is checked out. Switch back, then resume", git.Head{Ref: s.Base}.Branch(), head.Branch())
	}
	return err
}

func (s *scheduler) open(store *run.Store, f *Feature, state run.State) (r *run.Run, err error) {
	name, opts := flow.Implement, s.Options
	opts.Budget, opts.Request, opts.TakesTurns = 0, f.Request, !s.InPlace && len(s.Features) > 1
	opts.PullRequest = false // the batch opens one for all
	switch {
	case f.Phase == specifying:
		name, opts.PauseAfter = flow.Specify, "alex"
	case f.Phase == reworking:
		opts.FromStage, opts.PauseAfter, opts.NoFeedback, opts.Rework = "codey-implement", "", true, f.Rework
	case f.IsSpecified:
		opts.FromStage, opts.Interactive = "cass", false
	}
	if f.RunID != "" {
		if r, err = store.Open(state); err == nil {
			r.Options, err = json.Marshal(opts) // the batch's limits may be new
		}
		return r, err
	}
	if r, err = store.Create(name, f.Slug, opts); err != nil {
		return nil, err
	}
	r.Project, r.Batch = s.run.Project, s.run.ID
	if err := r.Save(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	s.locked(func() {
		f.RunID, f.Runs = r.ID, append(f.Runs, r.ID)
		s.save()
	})
	return r, nil
}

// adoptRework puts the feature's branch on the mended commit. The first version stays under a ref.
func (s *scheduler) adoptRework(f *Feature, state run.State) error {
	old, err := s.project.Repo.Tip(f.Branch)
	if err != nil || string(old.Commit) == state.CommitHash {
		return err
	}
	if err := s.project.Repo.SetRef(savedRef(state.ID, "before-rework"), string(old.Commit)); err != nil {
		return err
	}
	if f.IsForeign {
		s.locked(func() { f.Branch = savedRef(state.ID, "reworked") })
	}
	return s.project.Repo.SetRef(f.Branch, state.CommitHash)
}

func joinSlugs(features []*Feature) string {
	return strings.Join((&Batch{Features: features}).Slugs(), ", ")
}
