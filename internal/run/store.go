package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"murmur8/internal/git"
	"murmur8/internal/statefile"
)

// keptRuns is how many ended runs keep their journals, prompts and logs.
const keptRuns = 30

// A Store holds one project's runs, inside the git directory.
type Store struct {
	repo         *git.Repo
	dir, project string
}

// NewStore opens nothing yet.
func NewStore(repo *git.Repo) *Store {
	checkout, _ := filepath.Rel(repo.CommonDir, repo.GitDir) // both are absolute
	return &Store{repo, filepath.Join(repo.CommonDir, "murmur8", "runs"), checkout + ":" + repo.Prefix}
}

// List returns the project's runs, newest first. Journals that cannot be read
// are named in the error, and hide no others.
func (s *Store) List() ([]State, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var states []State
	var unreadable []error
	for _, entry := range entries {
		state, err := s.Get(entry.Name())
		if err == nil && state.Project == s.project {
			states = append(states, state)
		}
		unreadable = append(unreadable, err)
	}
	slices.SortFunc(states, func(a, b State) int { return b.StartedAt.Compare(a.StartedAt) })
	return states, errors.Join(unreadable...)
}

// Get returns how one run stands.
func (s *Store) Get(id string) (State, error) {
	state, err := s.read(id)
	if err == nil && state.Status == Running && !s.isLive(state) {
		// It may have ended well between the two looks.
		if state, err = s.read(id); state.Status == Running {
			state.Status, state.Reason = Failed, "its process ended without warning"
		}
	}
	return state, err
}

func (s *Store) read(id string) (State, error) {
	state := State{dir: filepath.Join(s.dir, id)}
	file := state.Path("run.json")
	_, err := statefile.Read(file, &state)
	if state.Version > Version {
		err = fmt.Errorf("%s is a journal of version %d, and this murmur8 reads up to version %d. Upgrade murmur8", file, state.Version, Version)
	}
	return state, err
}

func (s *Store) isLive(state State) bool {
	lock := flock.New(state.Path("live.lock"))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// Create starts a run's journal.
func (s *Store) Create(flow, slug string, options any) (*Run, error) {
	return s.create(flow, slug, nil, options)
}

// CreateBatch starts the journal of a batch of features.
func (s *Store) CreateBatch(flow string, slugs []string, options any) (*Run, error) {
	return s.create(flow, strings.Join(slugs, "+"), slugs, options)
}

// Amend changes the summary of a run that no process is working on.
func (s *Store) Amend(id string, change func(*State)) error {
	state, err := s.read(id)
	if err != nil || state.ID == "" {
		return err
	}
	change(&state)
	return WriteJSON(state.Path("run.json"), state)
}

func (s *Store) create(flow, slug string, members []string, options any) (*Run, error) {
	encoded, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	id := uuid.NewString()
	state := State{Version: Version, ID: id, Flow: flow, Slug: slug, Members: members, Project: s.project, Options: encoded, StartedAt: time.Now(), dir: filepath.Join(s.dir, id)}
	r, err := s.lock(state)
	if err != nil {
		return nil, err
	}
	r.live = true
	return r, nil
}

// Open takes up a run again.
func (s *Store) Open(state State) (*Run, error) {
	r, err := s.lock(state)
	if err != nil {
		return nil, err
	}
	// It may have moved on between the listing and the lock.
	if r.State, err = s.read(state.ID); err == nil && r.Over() {
		err = fmt.Errorf("the run of %s has just ended", r.Slug)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// LockBatches keeps any other batch of the repository from working.
func (s *Store) LockBatches() (unlock func() error, err error) {
	return acquire(filepath.Join(s.repo.CommonDir, "murmur8-batch.lock"), "another batch is running in this repository. See it with `murmur8 murm status`, and wait for it or abort it")
}

// acquire takes a lock that the kernel drops when the process dies.
func acquire(file, whenHeld string) (unlock func() error, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	lock := flock.New(file)
	if _, err = lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		err = errors.New(whenHeld)
	}
	return lock.Unlock, err
}

// lock takes the lock of the checkout, or that of batches, and the run's own to show that it is live.
func (s *Store) lock(state State) (_ *Run, err error) {
	var unlock func() error
	if state.Members != nil {
		unlock, err = s.LockBatches()
	} else {
		unlock, err = acquire(filepath.Join(s.repo.GitDir, "murmur8.lock"), "another run is working in this checkout. See it with `murmur8 status`, and wait for it or abort it")
	}
	if err != nil {
		return nil, err
	}
	live := flock.New(state.Path("live.lock"))
	r := &Run{State: state, counts: map[string]int{}, unlock: func() error { return errors.Join(live.Unlock(), unlock()) }}
	if err := errors.Join(os.MkdirAll(state.Path("steps"), 0o700), os.MkdirAll(state.Path("calls"), 0o700), live.Lock()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Stop interrupts the process that is working on a run, if one is, and waits for it.
func (s *Store) Stop(ctx context.Context, state State) error {
	if !s.isLive(state) {
		return nil
	}
	if err := syscall.Kill(state.PID, syscall.SIGTERM); err != nil {
		return fmt.Errorf("stop process %d: %w", state.PID, err)
	}
	return s.Await(ctx, state)
}

// Await returns once no process is working on a run.
func (s *Store) Await(ctx context.Context, state State) error {
	lock := flock.New(state.Path("live.lock"))
	_, err := lock.TryRLockContext(ctx, 20*time.Millisecond)
	return errors.Join(err, lock.Unlock())
}

// SnapshotRefs is the prefix of the refs that keep a run's snapshots from being collected.
func (s State) SnapshotRefs() string { return "refs/murmur8/runs/" + s.ID + "/" }

// Prune removes the oldest ended runs. Work that they set aside has refs of its own, which stay.
func (s *Store) Prune() error {
	states, _ := s.List() // what cannot be read is left alone
	// Only a batch knows which worktrees are its own, and it needs its features' runs.
	needed := map[string]bool{}
	for _, state := range states {
		needed[state.ID] = !state.Over() || state.HasLeftovers
	}
	states = slices.DeleteFunc(states, func(state State) bool { return needed[state.ID] || needed[state.Batch] })
	for _, state := range states[min(len(states), keptRuns):] {
		if err := errors.Join(s.repo.DeleteRefs(state.SnapshotRefs()), os.RemoveAll(state.dir)); err != nil {
			return err
		}
	}
	return nil
}
