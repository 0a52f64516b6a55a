package murm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/proc"
	"murmur8/internal/run"
)

// gatherTime is the longest that a finished feature waits for others to be tested with.
const gatherTime = 2 * time.Minute

// A Watcher is shown what a batch's features do.
type Watcher interface {
	Feature(slug string) func(run.Event)
	Mark(slug, state, detail string)
}

// Orders say what one process is to do with a batch.
type Orders struct {
	Retry     bool // take up failed and paused features again
	OnlyAbort bool // start no work
	Watcher   Watcher
	// Ask puts a feature's question to a person; nil without a terminal.
	Ask func(context.Context, run.State) (string, error)
}

// A scheduler starts whatever the batch's state allows, until nothing is under way.
// Each action can be repeated, so after a crash it simply starts again.
type scheduler struct {
	*Batch
	Orders
	project flow.Project
	store   *run.Store
	run     *run.Run
	outer   context.Context // ends only when the process is told to stop
	began   time.Time
	ctx     context.Context
	stop    context.CancelCauseFunc
	wake    chan struct{}

	mu          sync.Mutex                    // guards the batch and all below
	working     map[string]context.CancelFunc // by slug
	states      map[string]run.State          // of each feature's latest run
	due         map[string]bool               // to be taken up again without new mail
	costs       map[string]float64            // by run id
	readyAt     map[string]time.Time
	hasLockFile bool
	pause       string // why no agent call may start
	inQueue     []*Feature
	asking      string // whose question is being put
	endAsking   context.CancelFunc

	worktrees sync.Mutex // git does not take two changes to its worktrees at once
	queue     queue
}

// Execute takes a batch as far as it can go, and stores how it stands.
func Execute(ctx context.Context, project flow.Project, r *run.Run, orders Orders) error {
	b, err := Load(r.State)
	if err != nil {
		return err
	}
	s := &scheduler{
		Batch: b, Orders: orders, outer: ctx, began: time.Now(), project: project, store: run.NewStore(project.Repo), run: r, wake: make(chan struct{}, 1),
		working: map[string]context.CancelFunc{}, states: map[string]run.State{}, due: map[string]bool{}, costs: map[string]float64{}, readyAt: map[string]time.Time{},
	}
	s.ctx, s.stop = context.WithCancelCause(proc.WithOwner(ctx, r.ID))
	defer s.stop(nil)
	proc.KillOwned(s.ctx)
	r.Status, r.Reason, r.Stage, r.PID = run.Running, "", "batch", os.Getpid()
	if err := r.Save(); err != nil {
		return err
	}
	if err = s.confirm(); err == nil {
		s.recover()
		s.loop()
		err = context.Cause(s.ctx)
	}
	return s.record(err)
}

func (s *scheduler) confirm() error {
	if !slices.ContainsFunc(s.Features, func(f *Feature) bool { return !f.IsForeign }) {
		return nil
	}
	answer, err := s.run.Ask(s.ctx, run.Question{Kind: "batch", Choices: []string{"start", "abort"}, Routine: true, Text: fmt.Sprintf(
		"Build %s, %d at a time, and land each on %s once its tests pass?", joinSlugs(s.Features), s.Concurrency, git.Head{Ref: s.Base}.Branch())}, s.Options.Yes)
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
	if err := s.finishLanding(); err != nil {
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
		case f.State == Running, f.State == Failed && s.Retry && !f.IsForeign, f.State == Waiting && !isAsked && (s.Retry || state.WaitsFor != flow.ForLimit):
			s.due[f.Slug] = true
		}
		s.Watcher.Mark(f.Slug, string(f.State), f.Reason)
	}
}

func (s *scheduler) loop() {
	// Answers and aborts from other processes arrive as files.
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for s.dispatch() {
		select {
		case <-s.wake:
		case <-ticker.C:
		}
	}
}

// dispatch starts all that can start, and reports whether anything is under way.
func (s *scheduler) dispatch() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		aborts := abortRequests(s.run.State)
		// Features under way come before new ones, so that they finish and free what they hold.
		for _, isNew := range []bool{false, true} {
			for _, f := range s.Features {
				if (f.State == Queued) == isNew {
					s.consider(f, slices.Contains(aborts, f.Slug))
				}
			}
		}
		if !s.OnlyAbort {
			s.considerQueue(aborts)
			s.considerAsking()
		}
	}
	return len(s.working) > 0 || s.inQueue != nil || s.asking != ""
}

func (s *scheduler) consider(f *Feature, mustAbort bool) {
	cancel, isWorking := s.working[f.Slug]
	switch {
	case f.IsSettled():
		if s.due[f.Slug] && !isWorking {
			s.spawn(f, func(context.Context) { s.tidy(f) })
		}
	case mustAbort && isWorking:
		cancel()
	case isWorking || slices.Contains(s.inQueue, f):
	case mustAbort:
		s.spawn(f, func(context.Context) { s.abort(f) })
	case !s.OnlyAbort && s.mayWork(f):
		s.set(f, Running, "")
		s.spawn(f, func(ctx context.Context) { s.work(ctx, f) })
	}
}

func (s *scheduler) spawn(f *Feature, work func(context.Context)) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.working[f.Slug], s.due[f.Slug] = cancel, false
	if s.asking == f.Slug {
		s.endAsking()
	}
	go func() {
		defer cancel()
		work(ctx)
		s.locked(func() { delete(s.working, f.Slug) })
	}()
}

// locked changes the scheduler's state from a worker, and has the loop look again.
func (s *scheduler) locked(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *scheduler) mayWork(f *Feature) bool {
	state := s.states[f.Slug]
	isReady := s.due[f.Slug] || f.State == Queued ||
		f.State == Waiting && f.RunID != "" && (state.HasMail() || state.WaitsFor == flow.ForTurn && s.blocker(f) == "")
	if !isReady || s.pause != "" && !state.HasMail() {
		return false
	}
	if reason := s.holdup(f); reason != "" {
		if f.State == Queued && f.Reason != reason {
			s.set(f, Queued, reason)
		}
		return false
	}
	busy := 0
	for slug := range s.working {
		if s.Feature(slug).State == Running {
			busy++
		}
	}
	return busy < s.Concurrency
}

// holdup says what a feature that has not begun is waiting for.
func (s *scheduler) holdup(f *Feature) string {
	if f.RunID != "" || f.Phase == reworking {
		return ""
	}
	_, hasSystemSpec := read(s.project, blueprint.SystemSpec)
	for _, other := range s.Features {
		isOpen := other != f && !other.IsSettled()
		switch {
		case isOpen && s.InPlace && other.State != Queued:
			return "after " + other.Slug
		case isOpen && other.Phase == specifying && (f.Phase == specifying && other.State != Queued && other.State != Failed || f.Phase != specifying && !hasSystemSpec):
			return "after the spec of " + other.Slug
		case f.Phase != specifying && slices.Contains(f.Needs, other.Slug) && (other.State != Merged || other.Landed == "" && !s.InPlace):
			return "needs " + other.Slug
		}
	}
	return ""
}

// blocker names a feature that is changing files of f's plan, and is on its way to land.
func (s *scheduler) blocker(f *Feature) string {
	for _, other := range s.Features {
		isOnItsWay := other.State == Running || other.State == Merging || other.State == Queued || s.due[other.Slug] && !other.IsSettled()
		if other != f && other.HasTurn && isOnItsWay && slices.ContainsFunc(other.Files, func(file string) bool { return slices.Contains(f.Files, file) }) {
			return other.Slug
		}
	}
	return ""
}

// Turn implements flow.Batch.
func (s *scheduler) Turn(slug string, files []string) (base git.Head, waitsFor string, err error) {
	s.locked(func() {
		f := s.Feature(slug)
		if f.Files = files; !f.HasTurn {
			waitsFor = s.blocker(f)
			f.HasTurn = waitsFor == ""
		}
	})
	base, err = s.project.Repo.Tip(s.Base)
	return base, waitsFor, err
}

// Allowance implements flow.Batch.
func (s *scheduler) Allowance() (usd float64, refusal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	budget, spent := s.Options.Budget, s.spent()
	if budget > 0 && spent >= budget && s.pause == "" {
		s.pause = fmt.Sprintf("The batch has spent %s of its budget of %s. To go on, resume with a larger --budget", history.Money(&spent), history.Money(&budget))
	}
	return max(0, budget-spent), s.pause
}

func (s *scheduler) spent() (usd float64) {
	for _, cost := range s.costs {
		usd += cost
	}
	return usd
}

// considerQueue starts the merge queue, once waiting for more features would hold something up.
func (s *scheduler) considerQueue(aborts []string) {
	ready := slices.DeleteFunc(slices.Clone(s.Features), func(f *Feature) bool {
		return f.State != Merging || s.working[f.Slug] != nil || slices.Contains(aborts, f.Slug)
	})
	if len(ready) == 0 || s.inQueue != nil {
		return
	}
	isAwaited := slices.ContainsFunc(ready, func(f *Feature) bool {
		return time.Since(s.readyAt[f.Slug]) > gatherTime || slices.ContainsFunc(s.Features, func(other *Feature) bool {
			return other.State == Queued && slices.Contains(other.Needs, f.Slug) || other.State == Waiting && !other.HasTurn && s.blocker(other) == f.Slug
		})
	})
	if !isAwaited && len(ready) < max(2, s.Concurrency) && s.Count(Running) > 0 {
		return
	}
	s.inQueue = ready
	go func() {
		if err := s.land(ready); err != nil {
			s.stop(err)
		}
		s.locked(func() { s.inQueue = nil })
	}()
}

// considerAsking puts the first waiting question to the person, while the rest go on.
func (s *scheduler) considerAsking() {
	i := slices.IndexFunc(s.Features, func(f *Feature) bool {
		return f.State == Waiting && s.working[f.Slug] == nil && s.states[f.Slug].Question != nil && !s.states[f.Slug].HasMail()
	})
	if s.Ask == nil || s.asking != "" || i < 0 {
		return
	}
	state, ask := s.states[s.Features[i].Slug], s.Ask
	ctx, cancel := context.WithCancel(s.ctx)
	s.asking, s.endAsking = state.Slug, cancel
	go func() {
		defer cancel()
		text, err := ask(ctx, state)
		if err == nil {
			err = state.Answer(text, "terminal")
		}
		s.locked(func() {
			if s.asking = ""; errors.Is(err, io.EOF) {
				s.Ask = nil
			} else if err != nil && ctx.Err() == nil {
				s.stop(err)
			}
		})
	}()
}

// set moves a feature to a state, and stores the batch. The caller holds the lock.
func (s *scheduler) set(f *Feature, state State, reason string) {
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
	s.Watcher.Mark(f.Slug, string(state), firstLine(reason))
	s.save()
}

// save stops the batch if its state cannot be stored, as on a full disk. The caller holds the lock.
func (s *scheduler) save() {
	if err := s.Save(s.run.State); err != nil {
		s.stop(err)
	}
	s.publish()
}

func (s *scheduler) note(f *Feature, state run.State) {
	if s.states[f.Slug] = state; state.Cost != nil {
		s.costs[state.ID] = *state.Cost
	}
}
