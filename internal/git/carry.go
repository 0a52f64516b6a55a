package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OnDisk returns base with these files as they are in the working tree, ignored or not.
func (r *Repo) OnDisk(base Tree, paths []string) (tree Tree, err error) {
	err = r.withTree(base, func(private *Repo) error {
		if err := private.stage(paths); err != nil {
			return err
		}
		tree, err = private.writeTree()
		return err
	})
	return tree, err
}

// A Carry brings a checkout along when its branch moves, and keeps the work that is in it.
type Carry struct {
	Blocked  []string // uncommitted work in these files conflicts with the move
	from, to Tree
	disk     Tree
	entries  []Entry
}

// PlanCarry works out the move. Versions in superseded may be overwritten, and
// files in leave are not touched on disk. Planning again after a crash is safe.
func (r *Repo) PlanCarry(from, to Tree, superseded []Entry, leave ...string) (c Carry, err error) {
	c = Carry{from: from, to: to}
	changes, err := r.Changes(from, to)
	staged, stagedErr := r.Staged(from)
	if err := errors.Join(err, stagedErr); err != nil {
		return c, err
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, r.inPlaceOf(change)...)
		if slices.ContainsFunc(staged, func(s Change) bool {
			return s.Path() == change.Path() && s.New != change.New && !slices.Contains(superseded, s.New)
		}) {
			c.Blocked = append(c.Blocked, change.Path())
		}
	}
	if c.disk, err = r.OnDisk(from, paths); err != nil {
		return c, err
	}
	dirty, err := r.Changes(from, c.disk)
	if err != nil {
		return c, err
	}
	own := from
	if dirty = slices.DeleteFunc(dirty, func(d Change) bool { return slices.Contains(superseded, d.New) || slices.Contains(leave, d.Path()) }); len(dirty) > 0 {
		if own, err = r.Graft(from, Results(dirty)); err != nil {
			return c, err
		}
	}
	merged, conflicts, err := r.Merge(own, from, to)
	if err != nil {
		return c, err
	}
	changes, err = r.Changes(c.disk, merged)
	c.entries = slices.DeleteFunc(Results(changes), func(e Entry) bool { return slices.Contains(leave, e.Path) || slices.Contains(conflicts, e.Path) })
	c.Blocked = append(c.Blocked, conflicts...)
	return c, err
}

// inPlaceOf names the files on disk that a change would replace: its own,
// one where it needs a folder, or all of a folder where it puts a file.
func (r *Repo) inPlaceOf(c Change) (names []string) {
	for dir := filepath.Dir(c.Path()); dir != "." && c.New.Exists(); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(r.Abs(dir)); err == nil && !info.IsDir() {
			return []string{dir}
		}
	}
	if info, err := os.Lstat(r.Abs(c.Path())); err != nil || !info.IsDir() || c.Old.Exists() || c.New.Mode == submoduleMode {
		return []string{c.Path()}
	}
	_ = filepath.WalkDir(r.Abs(c.Path()), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, c.Path()+strings.TrimPrefix(file, r.Abs(c.Path())))
		}
		return nil
	})
	return names
}

// Apply makes the move. Any uncommitted work that it rewrites is first saved under savedRef.
func (r *Repo) Apply(c Carry, savedRef string) error {
	if c.disk != c.from {
		if err := r.SetRef(savedRef, string(c.disk)); err != nil {
			return err
		}
	}
	if err := r.Restore(c.entries); err != nil {
		return err
	}
	return r.MarkCommitted(c.from, c.to)
}
