// Package workspace follows a checkout through a run: which changes are the
// run's, which are the user's, and how to take one back without losing it.
// Everything that it learns goes through the run's journal.
package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/run"
)

// stateFiles are written by murmur8 itself, at any moment. They are never part of a change.
var stateFiles = []string{"pipeline-history.json", "implement-queue.json", "telemetry-failed.json", "*-config.json", "murm-queue.json", "murm.lock"}

// A Workspace is the working tree as a run knows it.
type Workspace struct {
	Base     git.Head // where the run began, and where it lands
	HooksDir string
	Start    git.Tree // the working tree when the run began
	Tree     git.Tree // as last seen
	Head     git.Head // likewise
	// OnEdit hears of changes that were not the run's doing.
	OnEdit func(path string)

	run       *run.Run
	repo      *git.Repo
	camera    *git.Camera
	always    []string
	claims    map[string]claim
	litter    map[string]bool // left behind by the test runner
	edited    map[string]bool
	usersWork []string // uncommitted when the last visit began
	visits    []window
	saves     int
	scanned   time.Time // when this process last looked at every file
}

// A claim marks a file as changed by the run.
type claim struct {
	owner    string
	original git.Entry
}

// Open takes the run's first snapshot. Folders named in caches are never looked
// at, and documents under those in always are seen even if git ignores them.
func Open(r *run.Run, repo *git.Repo, caches, always []string) (*Workspace, error) {
	w := &Workspace{run: r, repo: repo, always: always, camera: repo.Camera(r.Path("index")), claims: map[string]claim{}, litter: map[string]bool{}, edited: map[string]bool{}}
	w.camera.Skip = slices.Clone(caches)
	for _, name := range stateFiles {
		w.camera.Skip = append(w.camera.Skip, "**/.claude/"+name)
	}
	type start struct {
		sight
		HooksDir string
	}
	first, err := run.Step(r, "start", func() (first start, err error) {
		if first.HooksDir, err = repo.HooksDir(); err != nil {
			return first, err
		}
		if err := w.camera.Reset(); err != nil {
			return first, err
		}
		first.sight, err = w.look()
		return first, err
	})
	w.Base, w.Head, w.Start, w.Tree, w.HooksDir = first.Head, first.Head, first.Tree, first.Tree, first.HooksDir
	return w, err
}

// A sight is the checkout at one moment, and what has changed since the last.
type sight struct {
	Head    git.Head
	Tree    git.Tree
	Changes []git.Change
}

func (w *Workspace) look() (sight, error) {
	s, err := w.see(func() (git.Tree, error) { return w.camera.Snapshot(w.always...) })
	w.scanned = time.Now()
	return s, err
}

// glance is look for when only the engine has had a turn, and has changed no more than these files.
// Just after a look it spares the walk through a large checkout. An edit that it misses is found by the next look.
func (w *Workspace) glance(files []string) (sight, error) {
	if time.Since(w.scanned) > time.Second {
		return w.look()
	}
	return w.see(func() (git.Tree, error) {
		if len(files) == 0 {
			return w.Tree, nil
		}
		return w.camera.Retake(files, w.always...)
	})
}

func (w *Workspace) see(snapshot func() (git.Tree, error)) (s sight, err error) {
	var aside sync.WaitGroup
	var headErr, refErr error
	aside.Go(func() { s.Head, headErr = w.repo.Head() })
	if s.Tree, err = snapshot(); err == nil && s.Tree != w.Tree {
		aside.Go(func() { refErr = w.repo.SetRef(w.run.SnapshotRefs()+string(s.Tree), string(s.Tree)) })
		s.Changes, err = w.changes(cmp.Or(w.Tree, s.Tree), s.Tree)
	}
	aside.Wait()
	return s, cmp.Or(headErr, err, refErr)
}

func (w *Workspace) changes(from, to git.Tree) ([]git.Change, error) {
	changes, err := w.repo.Changes(from, to)
	return slices.DeleteFunc(changes, func(c git.Change) bool { return w.litter[c.Path()] || isStateFile(c.Path()) }), err
}

func isStateFile(name string) bool {
	return path.Base(path.Dir(name)) == ".claude" && slices.ContainsFunc(stateFiles, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name))
		return matched
	})
}

// Observe does act, if there is one, and returns all that has changed since the last look.
func (w *Workspace) Observe(step string, act func() error) ([]git.Change, error) {
	return w.observe(step, act, nil)
}

// observe is told the paths that act changes, if they are known.
func (w *Workspace) observe(step string, act func() error, paths []string) ([]git.Change, error) {
	s, err := run.Step(w.run, step, func() (sight, error) {
		if act != nil {
			if err := act(); err != nil {
				return sight{}, err
			}
		}
		if len(paths) > 0 {
			return w.glance(paths)
		}
		return w.look()
	})
	if err == nil {
		w.Head, w.Tree = s.Head, s.Tree
	}
	return s.Changes, err
}

// Apply does act, which changes the given paths, and returns those changes.
// Any others that it finds are the user's.
func (w *Workspace) Apply(step string, paths []string, act func() error) ([]git.Change, error) {
	for _, name := range paths {
		delete(w.litter, name)
	}
	changes, err := w.observe(step, act, paths)
	intended, others := lists.Partition(changes, func(c git.Change) bool { return slices.Contains(paths, c.Path()) })
	w.Edited(others)
	return intended, err
}

// Edited reports changes as the user's.
func (w *Workspace) Edited(changes []git.Change) {
	for _, c := range changes {
		w.edited[c.Path()] = true
		w.OnEdit(c.Path())
	}
}

// WasEdited reports whether the user has changed a file during the run.
func (w *Workspace) WasEdited(name string) bool { return w.edited[name] }

// IsUsersWork reports whether a file holds uncommitted work that the run has not touched.
func (w *Workspace) IsUsersWork(name string) bool {
	return w.Owner(name) == "" && slices.Contains(w.usersWork, name)
}

// Away returns the name of the branch that is checked out, if its files are not
// those of the branch where the run began.
func (w *Workspace) Away() (string, error) {
	return run.Step(w.run, "branch", func() (string, error) {
		head, err := w.repo.Head()
		if err != nil || head.Ref == w.Base.Ref {
			return "", err
		}
		if tip, err := w.repo.Tip(w.Base.Ref); err != nil || tip.Tree == head.Tree && w.Base.Ref != "HEAD" {
			return "", err
		}
		return head.Branch(), nil
	})
}

// Keep saves a tree or commit under a ref that is never pruned, and returns the ref.
func (w *Workspace) Keep(object string) (string, error) {
	w.saves++
	ref := w.savedRef(fmt.Sprint(w.saves))
	return ref, w.run.Do("keep", func() error { return w.repo.SetRef(ref, object) })
}

func (w *Workspace) savedRef(name string) string {
	id, _, _ := strings.Cut(w.run.ID, "-")
	return "refs/murmur8/saved/" + id + "/" + name
}

// Restore puts these versions in place. What they replace is first saved under the returned ref.
func (w *Workspace) Restore(entries []git.Entry) (string, error) {
	w.saves++
	ref := w.savedRef(fmt.Sprint(w.saves))
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	_, err := w.Apply("restore", paths, func() error {
		if err := w.repo.SetRef(ref, string(w.Tree)); err != nil {
			return err
		}
		// Edits since the last look get a ref of their own, as this step may be a repeat.
		now, err := w.camera.Snapshot(w.always...)
		if err == nil && now != w.Tree {
			err = w.repo.SetRef(ref+"-"+string(now[:8]), string(now))
		}
		if err != nil {
			return err
		}
		return w.repo.Restore(entries)
	})
	return ref, err
}

// Undo takes changes back, and returns the ref that still holds them.
func (w *Workspace) Undo(changes []git.Change) (string, error) {
	return w.Restore(git.Originals(changes))
}

// Claim makes changes the run's own, on behalf of owner.
func (w *Workspace) Claim(owner string, changes []git.Change) {
	for _, c := range changes {
		if _, claimed := w.claims[c.Path()]; !claimed {
			w.claims[c.Path()] = claim{owner, c.Old}
		}
	}
}

// Release gives up the files that undoing these changes has put back as they were.
func (w *Workspace) Release(undone []git.Change) {
	for _, c := range undone {
		if w.Original(c.Path()) == c.Old {
			w.Disown(c.Path())
		}
	}
}

// Disown gives up a file that is back as it was.
func (w *Workspace) Disown(name string) { delete(w.claims, name) }

// HasClaims reports whether the run has changed anything.
func (w *Workspace) HasClaims() bool { return len(w.claims) > 0 }

// Owner names who first changed a file in this run. It is empty if nobody did.
func (w *Workspace) Owner(name string) string { return w.claims[name].owner }

// Original is a file as it was before the run first changed it.
func (w *Workspace) Original(name string) git.Entry { return w.claims[name].original }

// Claimed names the files that owner was the first to change, in order.
func (w *Workspace) Claimed(owner string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.claims)), func(name string) bool { return w.Owner(name) != owner })
}

// Work returns what the owners have changed so far. It reads git, so call it inside a step.
func (w *Workspace) Work(owners ...string) ([]git.Change, error) {
	var originals []git.Entry
	for _, c := range w.claims {
		if slices.Contains(owners, c.owner) {
			originals = append(originals, c.original)
		}
	}
	if len(originals) == 0 {
		return nil, nil
	}
	without, err := w.repo.Graft(w.Tree, originals)
	if err != nil {
		return nil, err
	}
	return w.repo.Changes(without, w.Tree)
}

// Litter marks a file that the test runner leaves behind. From now on it is nobody's work.
func (w *Workspace) Litter(name string) { w.litter[name] = true }

// IsLitter reports whether a file has been marked so.
func (w *Workspace) IsLitter(name string) bool { return w.litter[name] }

// Files lists the project's files. It reads git, so call it inside a step.
func (w *Workspace) Files() ([]string, error) { return w.camera.Files() }

// Paths names the files that changed.
func Paths(changes []git.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path()
	}
	return paths
}
