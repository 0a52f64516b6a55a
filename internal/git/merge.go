package git

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// oursLabel tells the markers of Merge from any that a file means to hold.
const oursLabel = "base branch"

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
	_, conflict := r.git(append([]string{"merge-file", "--diff3", "-L", oursLabel, "-L", "before", "-L", "feature"}, files...)...)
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

// Marked returns those of a tree's files that hold conflict markers from Merge.
func (r *Repo) Marked(tree Tree, names []string) (marked []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := []string{"--literal-pathspecs", "grep", "-l", "-z", "-I", "--no-color", "-G", "-e", "^<<<<<<< " + oursLabel, string(tree), "--"}
	for _, name := range names {
		args = append(args, r.fromTop(name))
	}
	out, err := r.query("", args...)
	return r.projectPaths(strings.ReplaceAll(out, string(tree)+":", "")), err
}

// Rewrite returns a tree with one file's content changed, if it has that file.
func (r *Repo) Rewrite(tree Tree, name string, change func([]byte) []byte) (Tree, error) {
	entry, err := r.regularFile(tree, name)
	content, contentErr := r.Content(entry)
	if err := errors.Join(err, contentErr); err != nil || !entry.Exists() {
		return tree, err
	}
	changed := change(bytes.Clone(content))
	if bytes.Equal(changed, content) {
		return tree, nil
	}
	if entry.Blob, err = r.storeBlob(changed); err != nil {
		return tree, err
	}
	return r.Graft(tree, []Entry{entry})
}

// ContentIn returns a file as a tree has it; nil if it is absent.
func (r *Repo) ContentIn(tree Tree, name string) ([]byte, error) {
	entry, err := r.regularFile(tree, name)
	if err != nil {
		return nil, err
	}
	return r.Content(entry)
}

func (r *Repo) regularFile(tree Tree, name string) (Entry, error) {
	line, err := r.git("ls-tree", string(tree), "--", r.fromTop(name))
	if err != nil || !strings.HasPrefix(line, "100") {
		return Entry{Path: name}, err
	}
	fields := strings.Fields(line)
	return Entry{name, fields[0], fields[2]}, nil
}
