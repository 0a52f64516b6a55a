package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Tree is the id of a git tree: the content of every file at one moment.
type Tree string

// An Entry is one version of one file. Without a Blob, the file is absent.
type Entry struct {
	Path string `json:"path"`
	Mode string `json:"mode,omitempty"`
	Blob string `json:"blob,omitempty"`
}

// Exists reports whether the file is there in this version.
func (e Entry) Exists() bool { return e.Blob != "" }

// IsRegular reports whether it is an ordinary file, not a link or a submodule.
func (e Entry) IsRegular() bool { return strings.HasPrefix(e.Mode, "100") }

// A Change is one file's step from one version to another.
type Change struct {
	Old Entry `json:"old"`
	New Entry `json:"new"`
}

// Path names the file that changed.
func (c Change) Path() string { return c.New.Path }

// Results returns the version that each change led to.
func Results(changes []Change) []Entry {
	entries := make([]Entry, len(changes))
	for i, c := range changes {
		entries[i] = c.New
	}
	return entries
}

// Originals returns the version that each change started from.
func Originals(changes []Change) []Entry {
	entries := make([]Entry, len(changes))
	for i, c := range changes {
		entries[i] = c.Old
	}
	return entries
}

// Changes lists what differs between two trees.
func (r *Repo) Changes(from, to Tree) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	// Git would load the index, which it does not need for this.
	out, err := r.withIndex(filepath.Join(r.GitDir, "no-index")).git("diff-tree", "-r", "-z", "--no-renames", string(from), string(to))
	return r.parseChanges(out), err
}

// Staged lists what the user's index changes in base.
func (r *Repo) Staged(base Tree) ([]Change, error) {
	out, err := r.git("diff-index", "--cached", "-z", "--no-renames", string(base))
	return r.parseChanges(out), err
}

func (r *Repo) parseChanges(raw string) []Change {
	var changes []Change
	for fields := splitZ(raw); len(fields) >= 2; fields = fields[2:] {
		meta, name := strings.Fields(fields[0][1:]), r.toProject(fields[1])
		entry := func(mode, blob string) Entry {
			if mode == "000000" {
				return Entry{Path: name}
			}
			return Entry{name, mode, blob}
		}
		changes = append(changes, Change{entry(meta[0], meta[2]), entry(meta[1], meta[3])})
	}
	return changes
}

// Patch is the unified diff between two trees.
func (r *Repo) Patch(from, to Tree) (string, error) {
	return r.git("-c", "core.quotePath=false", "diff-tree", "-r", "-p", "--no-color", string(from), string(to))
}

// Content returns an entry's bytes; nil if it is absent.
func (r *Repo) Content(e Entry) ([]byte, error) {
	if !e.Exists() || e.Mode == submoduleMode {
		return nil, nil
	}
	out, err := r.exec("", "cat-file", "blob", e.Blob)
	return []byte(out), err
}

const submoduleMode = "160000"

// Restore puts these versions of files into the working tree.
func (r *Repo) Restore(entries []Entry) error {
	var present []Entry
	for _, e := range entries {
		if e.Exists() {
			present = append(present, e)
		} else if err := r.remove(e.Path); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	return r.withTree("--empty", func(private *Repo) error {
		if err := private.setEntries(present, 0); err != nil {
			return err
		}
		_, err := private.git("checkout-index", "--all", "--force")
		return err
	})
}

// remove deletes a file and the folders that this leaves empty. It follows no
// link, so it cannot reach a file that was never in a snapshot.
func (r *Repo) remove(name string) error {
	file := r.Abs(name)
	if resolved, _ := filepath.EvalSymlinks(filepath.Dir(file)); resolved != filepath.Dir(file) {
		return nil
	}
	if err := syscall.Unlink(file); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("remove %s: %w", name, err)
	}
	for dir := filepath.Dir(file); dir != r.Root && syscall.Rmdir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

// withTree lends a throwaway index that holds tree.
func (r *Repo) withTree(tree Tree, use func(private *Repo) error) error {
	dir, err := os.MkdirTemp("", "murmur8-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	private := r.withIndex(filepath.Join(dir, "index"))
	if _, err := private.git("read-tree", string(tree)); err != nil {
		return err
	}
	return use(private)
}

func (r *Repo) setEntries(entries []Entry, idLength int) error {
	var lines strings.Builder
	for _, e := range entries {
		if !e.Exists() {
			e.Mode, e.Blob = "0", strings.Repeat("0", idLength)
		}
		fmt.Fprintf(&lines, "%s %s\t%s\x00", e.Mode, e.Blob, r.fromTop(e.Path))
	}
	_, err := r.feed(lines.String(), "update-index", "-z", "--replace", "--index-info")
	return err
}

// stage puts files into the index as they are on disk.
func (r *Repo) stage(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	// A file must leave before a folder takes its name. A link that takes a folder's name removes its files itself.
	sorted := slices.Compact(slices.Sorted(slices.Values(paths)))
	paths = slices.DeleteFunc(slices.Clone(sorted), func(name string) bool {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isListed := slices.BinarySearch(sorted, dir); isListed {
				if info, err := os.Lstat(r.Abs(dir)); err == nil && !info.IsDir() {
					return true
				}
			}
		}
		return false
	})
	_, err := r.feed(r.joinZ(paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

func (r *Repo) storeBlob(content []byte) (string, error) {
	return r.feed(string(content), "hash-object", "-w", "--stdin")
}

func (r *Repo) writeTree() (Tree, error) {
	out, err := r.git("write-tree")
	return Tree(out), err
}
