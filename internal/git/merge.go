package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Merge applies the step between from and to on another tree, and touches no
// checkout. Files that conflict are named, and hold markers if they are text.
func (r *Repo) Merge(onto, from, to Tree) (merged Tree, conflicts []string, err error) {
	theirs, err := r.Changes(from, to)
	ours, oursErr := r.Changes(from, onto)
	if err := errors.Join(err, oursErr); err != nil || len(ours) == 0 {
		return to, nil, err
	}
	changed, folders := map[string]Entry{}, map[string]bool{}
	for _, c := range ours {
		changed[c.Path()] = c.New
		for dir := filepath.Dir(c.Path()); dir != "." && c.New.Exists(); dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	var entries []Entry
	for _, c := range theirs {
		entry, isClean := c.New, !folders[c.Path()] || !c.New.Exists()
		for dir := filepath.Dir(c.Path()); dir != "." && c.New.Exists(); dir = filepath.Dir(dir) {
			isClean = isClean && !changed[dir].Exists()
		}
		if own, isBoth := changed[c.Path()]; isBoth && own != c.New {
			if entry, isClean, err = r.mergeFile(own, c); err != nil {
				return "", nil, err
			}
		}
		if entries = append(entries, entry); !isClean {
			conflicts = append(conflicts, c.Path())
		}
	}
	merged, err = r.Graft(onto, entries)
	return merged, conflicts, err
}

func (r *Repo) mergeFile(ours Entry, theirs Change) (merged Entry, isClean bool, err error) {
	if !ours.IsRegular() || !theirs.New.IsRegular() {
		return ours, false, nil
	}
	dir, err := os.MkdirTemp("", "murmur8-merge-")
	if err != nil {
		return ours, false, err
	}
	defer os.RemoveAll(dir)
	var files []string
	for i, version := range []Entry{ours, theirs.Old, theirs.New} {
		content, err := r.Content(version)
		files = append(files, filepath.Join(dir, string(rune('a'+i))))
		if err := errors.Join(err, os.WriteFile(files[i], content, 0o600)); err != nil {
			return ours, false, err
		}
	}
	_, conflict := r.git(append([]string{"merge-file", "--diff3", "-L", "base branch", "-L", "before", "-L", "feature"}, files...)...)
	if _, exited := errors.AsType[*exec.ExitError](conflict); conflict != nil && !exited {
		return ours, false, conflict
	}
	content, err := os.ReadFile(files[0])
	if err != nil {
		return ours, false, err
	}
	if merged = ours; theirs.New.Mode != theirs.Old.Mode {
		merged.Mode = theirs.New.Mode
	}
	merged.Blob, err = r.storeBlob(content)
	return merged, conflict == nil, err
}

// Rewrite returns a tree with one file's content changed, if it has that file.
func (r *Repo) Rewrite(tree Tree, name string, change func([]byte) []byte) (Tree, error) {
	line, err := r.git("ls-tree", string(tree), "--", r.fromTop(name))
	if err != nil || !strings.HasPrefix(line, "100") {
		return tree, err
	}
	fields := strings.Fields(line)
	entry := Entry{name, fields[0], fields[2]}
	content, err := r.Content(entry)
	if err == nil {
		entry.Blob, err = r.storeBlob(change(content))
	}
	if err != nil || entry.Blob == fields[2] {
		return tree, err
	}
	return r.Graft(tree, []Entry{entry})
}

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
		paths = append(paths, change.Path())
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
