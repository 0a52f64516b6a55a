package murm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/statefile"
)

// lockFile tells the original's tools that a batch is running. Ours goes by the kernel's lock.
const lockFile = ".claude/murm.lock"

// A Listed feature is one entry of the queue file, in the original's shape.
type Listed struct {
	Slug            string        `json:"slug"`
	Status          string        `json:"status"`
	WorktreePath    *string       `json:"worktreePath"`
	BranchName      *string       `json:"branchName"`
	StartedAt       *history.Time `json:"startedAt"`
	CompletedAt     *history.Time `json:"completedAt"`
	LogPath         *string       `json:"logPath"`
	ConflictDetails string        `json:"conflictDetails,omitempty"`
	TimedOut        bool          `json:"timedOut,omitempty"`
	Reason          string        `json:"reason,omitempty"`
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func (s *scheduler) listed(f *Feature) Listed {
	l := Listed{
		Slug: f.Slug, WorktreePath: orNull(f.Worktree), BranchName: orNull(git.Head{Ref: f.Branch}.Branch()), TimedOut: f.TimedOut, Reason: plain.FirstLine(f.Reason),
		StartedAt: orNull(history.Time{Time: f.StartedAt}), CompletedAt: orNull(history.Time{Time: f.CompletedAt}),
		Status: map[State]string{
			Queued: "murm_queued", Running: "murm_running", Waiting: "murm_running", Merging: "merge_pending",
			Merged: "murm_complete", Failed: "murm_failed", Conflicted: "merge_conflict", Aborted: "aborted",
		}[f.State],
	}
	if state, hasRun := s.states[f.Slug]; hasRun {
		l.LogPath = new(state.Path("events.jsonl"))
	}
	if f.State == Conflicted {
		l.ConflictDetails = f.Reason
	}
	return l
}

func queueFile(p flow.Project) string {
	if filepath.IsAbs(p.Config.Murm.QueueFile) {
		return p.Config.Murm.QueueFile
	}
	return p.Repo.Abs(p.Config.Murm.QueueFile)
}

// publish rewrites the queue file and the lock file. They are only views, so a failure stops nothing.
func (s *scheduler) publish() {
	if s.isPublished {
		return
	}
	s.isPublished = true
	features := make([]Listed, len(s.Features))
	for i, f := range s.Features {
		features[i] = s.listed(f)
	}
	started := history.Time{Time: s.run.StartedAt}
	write := func(file string, value any) {
		_ = statefile.Update(file, func([]byte) ([]byte, error) { return statefile.Marshal(value) })
	}
	write(queueFile(s.project), struct {
		Features       []Listed     `json:"features"`
		StartedAt      history.Time `json:"startedAt"`
		BaseBranch     string       `json:"baseBranch"`
		MaxConcurrency int          `json:"maxConcurrency"`
		RunID          string       `json:"runId"`
	}{features, started, git.Head{Ref: s.Base}.Branch(), s.Concurrency, s.run.ID})
	if !s.hasLockFile {
		s.hasLockFile = true
		write(s.project.Repo.Abs(lockFile), map[string]any{"pid": os.Getpid(), "startedAt": started, "features": s.Slugs()})
	}
}

// record stores how the batch stands now that nothing is under way.
func (s *scheduler) record(outcome error) error {
	s.removeScratch()
	if s.hasLockFile {
		_ = os.Remove(s.project.Repo.Abs(lockFile))
	}
	r := s.run
	r.Reason = fmt.Sprintf("Completed: %d, Failed: %d, Conflicts: %d", s.Count(Merged), s.Count(Failed), s.Count(Conflicted))
	switch {
	case errors.Is(outcome, run.ErrWaiting):
		r.Status, r.Reason = run.Waiting, ""
		return r.Save()
	case errors.Is(outcome, context.Canceled) || s.outer.Err() != nil:
		r.Status, r.Reason = run.Waiting, flow.Interrupted
	case outcome != nil:
		r.Status, r.Reason = run.Failed, outcome.Error()
	case s.Count(Aborted) == len(s.Features) || r.Aborting:
		r.Status = run.Aborted
	case s.OwesPullRequest():
		r.Status = run.Waiting
	case s.Count(Merged, Aborted) == len(s.Features):
		r.Status = run.Succeeded
	case s.Count(Waiting, Running, Merging) > 0 || s.pause != "" || s.OnlyAbort && s.Count(Failed, Conflicted) == 0:
		r.Status, r.Reason = run.Waiting, cmp.Or(s.pause, r.Reason)
	default:
		r.Status = run.Failed
	}
	r.HasLeftovers = slices.ContainsFunc(s.Features, func(f *Feature) bool { return f.Worktree != "" })
	if len(s.costs) > 0 {
		r.Cost = new(s.spent())
	}
	r.WorkedMs += time.Since(s.began).Milliseconds()
	if !s.Options.NoHistory && s.Count(Queued, Aborted) < len(s.Features) {
		if err := history.Record(s.project.Home, s.entry()); err != nil {
			r.EmitNow(run.Event{Kind: run.Warning, Text: "The batch is not in the history: " + err.Error()})
		}
	}
	return r.Save()
}

func (s *scheduler) entry() history.Entry {
	e := history.Entry{
		Slug: s.run.Slug, Status: "partial", Mode: "murmuration", RunID: s.run.ID, TotalDurationMs: s.run.WorkedMs,
		StartedAt: history.Time{Time: s.run.StartedAt}, CompletedAt: history.Time{Time: time.Now()},
		Batch: &history.Batch{BaseBranch: git.Head{Ref: s.Base}.Branch()},
	}
	if s.Count(Merged) == len(s.Features) {
		e.Status = "success"
	}
	e.Summary = history.Summary{Total: len(s.Features), Completed: s.Count(Merged), Failed: s.Count(Failed), Conflicts: s.Count(Conflicted)}
	for _, f := range s.Features {
		e.Features = append(e.Features, history.Member{Slug: f.Slug, Status: s.listed(f).Status, StartedAt: history.Time{Time: f.StartedAt}, CompletedAt: history.Time{Time: f.CompletedAt}})
	}
	return e
}

// set moves a feature to a state, and stores the batch. The caller holds the lock.
func (s *scheduler) set(f *Feature, state State, reason string) {
	s.mark(f, state, reason)
	s.save()
}

// mark is set without the storing.
func (s *scheduler) mark(f *Feature, state State, reason string) {
	f.State, f.Reason, f.CompletedAt = state, reason, time.Time{}
	switch state {
	case Running:
		if f.TimedOut = false; f.StartedAt.IsZero() {
			f.StartedAt = time.Now()
		}
	case Merging:
		s.readyAt[f.Slug] = time.Now()
	case Merged, Failed, Conflicted, Aborted:
		f.CompletedAt = time.Now()
	}
	s.Watcher.Mark(f.Slug, string(state), plain.FirstLine(reason))
}

// save stops the batch if its state cannot be stored, as on a full disk. The caller holds the lock.
func (s *scheduler) save() {
	if err := s.Save(s.run.State); err != nil {
		s.stop(err)
	}
	s.isPublished = false
}

func (s *scheduler) note(f *Feature, state run.State) {
	if s.states[f.Slug] = state; state.Cost != nil {
		s.costs[state.ID] = *state.Cost
	}
}
