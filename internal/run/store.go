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
		state, err := s.read(entry.Name())
		if err == nil && state.Project == s.project {
			states = append(states, state)
		}
		unreadable = append(unreadable, err)
	}
	slices.SortFunc(states, func(a, b State) int { return b.StartedAt.Compare(a.StartedAt) })
	for i, state := range states {
		if state.Status == Running && !s.isLive(state) {
			states[i].Status, states[i].Reason = Failed, "its process ended without warning"
		}
	}
	return states, errors.Join(unreadable...)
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
	encoded, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	id := uuid.NewString()
	state := State{Version: Version, ID: id, Flow: flow, Slug: slug, Project: s.project, Options: encoded, StartedAt: time.Now(), dir: filepath.Join(s.dir, id)}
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

// lock takes the checkout's lock, and the run's own to show that it is live.
// The kernel drops both when the process dies.
func (s *Store) lock(state State) (*Run, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	checkout, live := flock.New(filepath.Join(s.repo.GitDir, "murmur8.lock")), flock.New(state.Path("live.lock"))
	if _, err := checkout.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("another run is working in this checkout. See it with `murmur8 status`, and wait for it or abort it")
	} else if err != nil {
		return nil, err
	}
	r := &Run{State: state, counts: map[string]int{}, unlock: func() error { return errors.Join(live.Unlock(), checkout.Unlock()) }}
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
	lock := flock.New(state.Path("live.lock"))
	_, err := lock.TryRLockContext(ctx, 20*time.Millisecond)
	return errors.Join(err, lock.Unlock())
}

// SnapshotRefs is the prefix of the refs that keep a run's snapshots from being collected.
func (s State) SnapshotRefs() string { return "refs/murmur8/runs/" + s.ID + "/" }

// Prune removes the oldest ended runs. Work that they set aside has refs of its own, which stay.
func (s *Store) Prune() error {
	states, _ := s.List() // what cannot be read is left alone
	states = slices.DeleteFunc(states, func(state State) bool { return !state.Over() })
	for _, state := range states[min(len(states), keptRuns):] {
		if err := errors.Join(s.repo.DeleteRefs(state.SnapshotRefs()), os.RemoveAll(state.dir)); err != nil {
			return err
		}
	}
	return nil
}
