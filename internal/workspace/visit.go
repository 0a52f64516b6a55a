package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"murmur8/internal/git"
	"murmur8/internal/run"
)

// A Visit is the time in which an agent has the checkout.
type Visit struct {
	sight
	Name     string
	Start    time.Time
	LastMove string            // the newest line of HEAD's log
	Dirty    []git.Change      // uncommitted work that is not the run's
	Settings string            // see git.ContentSettings
	Controls map[string][]byte // see controls
}

// An Aftermath is what a visit left behind.
type Aftermath struct {
	sight
	End      time.Time
	Late     []string // changed after the agent had ended
	Controls []string // control files that it changed, which have been put back
	OldEnv   string   // where the earlier .env is, if it changed
	Repaired string   // the ref that holds what it committed, if its branch had to be put back
	Carried  []string // files that differ because someone else moved HEAD
}

type window struct{ start, end time.Time }

const running = "running"

// Admit notes that the agent is about to start. Call it inside a step.
func (w *Workspace) Admit(v Visit) error { return os.WriteFile(w.EndMark(v), []byte(running), 0o600) }

// Dismiss notes that an agent which was not our child has ended. Call it inside a step.
func (w *Workspace) Dismiss(v Visit) error { return os.WriteFile(w.EndMark(v), nil, 0o600) }

// EndMark is the file to touch when the agent ends.
func (w *Workspace) EndMark(v Visit) string { return w.run.Path("calls", v.Name+".ended") }

// Env makes git sign the agent's own commits and checkouts in HEAD's log.
func (w *Workspace) Env(v Visit) []string { return []string{"GIT_REFLOG_ACTION=" + w.signature(v)} }

func (w *Workspace) signature(v Visit) string {
	return fmt.Sprintf("murmur8 agent (%s %s)", w.run.ID, v.Name)
}

func (w *Workspace) savedIndex() string { return w.run.Path("user-index") }

// BeginVisit notes how things stand before an agent starts.
func (w *Workspace) BeginVisit(name string) (Visit, error) {
	v, err := run.Step(w.run, "begin", func() (v Visit, err error) {
		v = Visit{Name: name, Controls: w.controls(), Settings: w.repo.ContentSettings()}
		if v.sight, err = w.glance(nil); err != nil {
			return v, err
		}
		if v.Dirty, err = w.changes(v.Head.Tree, v.Tree); err != nil {
			return v, err
		}
		v.Dirty = slices.DeleteFunc(v.Dirty, func(c git.Change) bool { return w.Owner(c.Path()) != "" })
		if moves := w.repo.Moves(); len(moves) > 0 {
			v.LastMove = moves[0]
		}
		if err := errors.Join(w.repo.SaveIndex(w.savedIndex()), w.copyPrivate()); err != nil {
			return v, err
		}
		// File times come from a coarser clock than time.Now, so a file tells the time.
		err = os.WriteFile(w.EndMark(v), nil, 0o600)
		v.Start = ChangedAt(w.EndMark(v))
		return v, err
	})
	if err == nil {
		w.Head, w.Tree, w.usersWork = v.Head, v.Tree, Paths(v.Dirty)
		w.Edited(v.Changes)
	}
	return v, err
}

// EndVisit finds what the agent changed, and puts git's own state back.
func (w *Workspace) EndVisit(v Visit) (Aftermath, error) {
	a, err := run.Step(w.run, "collect", func() (a Aftermath, err error) {
		a.End = ChangedAt(w.EndMark(v))
		if mark, _ := os.ReadFile(w.EndMark(v)); string(mark) == running {
			a.End = time.Now() // the machine went down, and nothing tells when
		}
		if a.Controls, err = w.restoreControls(v, a.End); err != nil {
			return a, err
		}
		if a.OldEnv, err = w.keepChangedEnv(v); err != nil {
			return a, err
		}
		if a.Repaired, err = w.repairHead(v); err != nil {
			return a, err
		}
		if a.sight, err = w.look(); err != nil {
			return a, err
		}
		for _, name := range Paths(a.Changes) {
			if ChangedAt(w.repo.Abs(name)).After(a.End) {
				a.Late = append(a.Late, name)
			}
		}
		carried, err := w.repo.Changes(v.Head.Tree, a.Head.Tree)
		a.Carried = Paths(carried)
		return a, err
	})
	if err == nil {
		w.Head, w.Tree, w.visits = a.Head, a.Tree, append(w.visits, window{v.Start, a.End})
	}
	return a, err
}

// repairHead takes back commits and branch switches, if all of them were the agent's.
func (w *Workspace) repairHead(v Visit) (string, error) {
	moves := append(w.repo.Moves(), "")
	signed := slices.IndexFunc(moves, func(move string) bool { return !strings.HasPrefix(move, w.signature(v)) })
	if signed == 0 || moves[signed] != v.LastMove {
		return "", nil
	}
	head, err := w.repo.Head()
	if err != nil {
		return "", err
	}
	if head == v.Head { // as after a stash or a reset
		return "", w.repo.LoadIndex(w.savedIndex())
	}
	ref := w.savedRef(v.Name)
	if err := w.repo.SetRef(ref, string(head.Commit)); err != nil {
		return "", err
	}
	return ref, w.resetHead(v)
}

func (w *Workspace) resetHead(v Visit) error {
	if err := w.repo.LoadIndex(w.savedIndex()); err != nil {
		return err
	}
	return w.repo.ResetHead(v.Head)
}

// UndoMove puts HEAD back to where a visit found it. The returned ref keeps the commits.
func (w *Workspace) UndoMove(v Visit) (string, error) {
	ref, err := w.Keep(string(w.Head.Commit))
	if err == nil {
		_, err = w.Apply("reset-head", nil, func() error { return w.resetHead(v) })
	}
	return ref, err
}

// ChangedAt is when a file last changed in any way, which no program can set.
// For a file that is gone, it is when its folder last changed.
func ChangedAt(file string) time.Time {
	var stat unix.Stat_t
	for unix.Lstat(file, &stat) != nil && file != filepath.Dir(file) {
		file = filepath.Dir(file)
	}
	return time.Unix(stat.Ctim.Unix())
}
