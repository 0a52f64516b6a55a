package murm

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"murmur8/internal/flow"
	"murmur8/internal/proc"
	"murmur8/internal/run"
)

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
	isPublished bool   // the queue file shows the batch as it is
	pause       string // why no agent call may start
	inQueue     []*Feature
	asking      string // whose question is being put
	endAsking   context.CancelFunc

	worktrees sync.Mutex               // git cannot list or change its worktrees while one is changing
	ignored   func() ([]string, error) // in the main checkout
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
	s.ignored, s.queue.installed = sync.OnceValues(project.Repo.IgnoredEntries), installation{}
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
	if err == nil && s.OwesPullRequest() && !s.OnlyAbort {
		err = s.openPullRequest()
	}
	return s.record(err)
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
	s.publish()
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
		f.HasTurn = f.HasTurn || f.Phase == reworking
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
