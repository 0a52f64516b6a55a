package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/lists"
)

// A Parcel is what a commit would hold, and what it would leave behind.
type Parcel struct {
	Tip     git.Head // the base branch as it stands now
	Tree    git.Tree
	Changes []git.Change
	Shared  []string // in the commit, yet they held uncommitted work before the run touched them
	Left    []string // the user's uncommitted files
}

// Pack gathers the run's changes, and the files that also matches, on top of
// the base branch. It reads git, so call it inside a step.
func (w *Workspace) Pack(also, except func(path string) bool) (p Parcel, err error) {
	if p.Tip, err = w.repo.Tip(w.Base.Ref); err != nil {
		return p, err
	}
	all, err := w.changes(p.Tip.Tree, w.Tree)
	if err != nil {
		return p, err
	}
	staged, err := w.repo.Staged(p.Tip.Tree)
	if err != nil {
		return p, err
	}
	var entries []git.Entry
	for _, c := range all {
		name := c.Path()
		claim, claimed := w.claims[name]
		if except(name) || !claimed && !also(name) {
			p.Left = append(p.Left, name)
			continue
		}
		p.Changes, entries = append(p.Changes, c), append(entries, c.New)
		// A staged version that is nowhere else would be lost when the index is brought up to date.
		onlyInIndex := slices.ContainsFunc(staged, func(s git.Change) bool { return s.Path() == name && s.New != c.New })
		if !also(name) && (claim.original != c.Old || onlyInIndex) {
			p.Shared = append(p.Shared, name)
		}
	}
	p.Tree, err = w.repo.Graft(p.Tip.Tree, entries)
	return p, err
}

// Unseen splits what no snapshot shows into the entries that an agent wrote in, and
// those that a scratch copy may borrow. It reads the disk, so call it inside a step.
func (w *Workspace) Unseen(isSource func(path string) bool) (written, untouched []string, err error) {
	entries, err := w.camera.Unseen()
	isWritten := func(entry string) bool { return w.writtenByAgent(entry, isSource) }
	written, untouched = lists.Partition(entries, isWritten)
	for _, name := range slices.Sorted(maps.Keys(w.litter)) {
		if isSource(name) || isWritten(name) {
			written = append(written, name)
		}
	}
	return written, untouched, err
}

func (w *Workspace) writtenByAgent(entry string, isSource func(string) bool) (written bool) {
	top := w.repo.Abs(entry)
	if info, err := os.Stat(top); err == nil && info.IsDir() {
		top += "/" // so that a link to a folder is followed
	}
	// Tools fill their caches whenever the agent runs them, but not with source code.
	name := path.Base(entry)
	isCache := name != "node_modules" && (slices.Contains(w.camera.Skip, name) || slices.Contains(w.camera.Skip, "/"+path.Clean(entry))) || isStateFile(entry)
	_ = filepath.WalkDir(top, func(file string, d fs.DirEntry, _ error) error {
		switch {
		case d == nil: // it has gone since it was listed
		case d.IsDir() && (d.Name() == ".git" || d.Name() == "worktrees" || strings.Contains(file, "node_modules/.vite") || strings.Contains(file, "node_modules/.cache")):
			return fs.SkipDir
		case !d.IsDir() && path.Ext(file) != ".log" && (!isCache || isSource(file)):
			at := ChangedAt(file)
			if written = slices.ContainsFunc(w.visits, func(v window) bool { return !at.Before(v.start) && !at.After(v.end) }); written {
				return fs.SkipAll
			}
		}
		return nil
	})
	return written
}

// Advance moves the run's branch, and its files, on to a later commit. If that
// would clash with what is uncommitted, it leaves them as they are.
func (w *Workspace) Advance(to git.Head) error {
	from := w.Head
	_, err := w.Apply("advance", nil, func() error {
		carry, err := w.repo.PlanCarry(from.Tree, to.Tree, nil)
		if err != nil || len(carry.Blocked) > 0 {
			return err
		}
		return errors.Join(w.repo.Apply(carry, w.savedRef("before-"+to.Commit.Short())), w.repo.SetRef(from.Ref, string(to.Commit)))
	})
	return err
}
