package git

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
)

// A Camera takes snapshots of the working tree through a private index, so
// the user's own index is neither changed nor believed.
type Camera struct {
	private *Repo
	// Skip holds gitignore patterns for more untracked files to leave out. A leading slash is the project root.
	Skip []string
	last shot
}

// A shot is a snapshot, with what shows that it still stands if no file has changed.
type shot struct {
	tree      Tree
	documents []string
	index     fs.FileInfo
}

// Camera returns a camera that keeps its index in file. The caller must be its only user.
func (r *Repo) Camera(file string) *Camera {
	_ = os.Remove(file + ".lock") // left by a crash, if it is there
	return &Camera{private: r.withIndex(file)}
}

// Reset starts from the user's index, whose cached file times spare hashing every file.
func (c *Camera) Reset() error {
	if err := copyIndex(filepath.Join(c.private.GitDir, "index"), c.private.index); err != nil {
		return err
	}
	out, err := c.private.git("ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	var hidden []string // marked assume-unchanged or skip-worktree, yet on disk
	for _, line := range splitZ(out) {
		name := c.private.toProject(line[2:])
		if line[0] != 'H' {
			if _, err := os.Lstat(c.private.Abs(name)); err == nil {
				hidden = append(hidden, name)
			}
		}
	}
	if len(hidden) == 0 {
		return nil
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if _, err := c.private.feed(c.private.joinZ(hidden), "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// Snapshot records the working tree. Files under the folders in always count even if git ignores them.
func (c *Camera) Snapshot(always ...string) (Tree, error) { return c.record(nil, always) }

// Retake is Snapshot, but takes all files other than these and the documents to be as they were in the last one.
func (c *Camera) Retake(files []string, always ...string) (Tree, error) {
	const most = 200 // past this, matching costs more than it saves
	var pathspecs []string
	for _, name := range files {
		if len(files) > most || strings.HasPrefix(path.Base(name), ".git") { // such a file changes how git sees the others
			return c.Snapshot(always...)
		}
		pathspecs = append(pathspecs, ":(literal)"+c.private.fromTop(name))
	}
	return c.record(pathspecs, always)
}

func (c *Camera) record(pathspecs, always []string) (Tree, error) {
	paths, err := together(c.lister(append([]string{"--others", "--"}, pathspecs...)...), func() ([]string, error) {
		out, err := c.private.git(append([]string{"diff-files", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", "--"}, pathspecs...)...)
		return c.private.projectPaths(out), err
	})
	if err != nil {
		return "", err
	}
	// A name that ends in a slash is a nested repository, which has its own history.
	paths = slices.DeleteFunc(paths, func(name string) bool { return strings.HasSuffix(name, "/") })
	var documents []string
	for _, dir := range always {
		_ = fs.WalkDir(os.DirFS(c.private.Root), dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".md") {
				documents = append(documents, name)
			}
			return nil
		})
	}
	index, _ := os.Stat(c.private.index)
	if len(paths) == 0 && slices.Equal(documents, c.last.documents) && os.SameFile(index, c.last.index) && index.ModTime().Equal(c.last.index.ModTime()) {
		return c.last.tree, nil
	}
	if err := c.private.stage(append(paths, documents...)); err != nil {
		return "", err
	}
	tree, err := c.private.writeTree()
	if err == nil {
		index, _ = os.Stat(c.private.index)
		c.last = shot{tree, documents, index}
	}
	return tree, err
}

// Files lists the project's files in the last snapshot.
func (c *Camera) Files() ([]string, error) {
	paths, err := c.list("--cached")
	return slices.DeleteFunc(paths, Outside), err
}

// Unseen lists what snapshots leave out: ignored files, nested repositories and submodules.
func (c *Camera) Unseen() ([]string, error) {
	return together(c.lister("--others", "--ignored", "--directory"), c.lister("--others"), func() (submodules []string, err error) {
		staged, err := c.private.git("ls-files", "-z", "--stage")
		for line := range strings.SplitSeq(staged, "\x00") {
			if _, name, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, submoduleMode) {
				submodules = append(submodules, c.private.toProject(name))
			}
		}
		return submodules, err
	})
}

// together joins lists that are made at the same time, as each may walk the whole checkout.
func together(listers ...func() ([]string, error)) ([]string, error) {
	lists, errs := make([][]string, len(listers)), make([]error, len(listers))
	var all sync.WaitGroup
	for i, list := range listers {
		all.Go(func() { lists[i], errs[i] = list() })
	}
	all.Wait()
	return slices.Concat(lists...), cmp.Or(errs...)
}

func (c *Camera) lister(flags ...string) func() ([]string, error) {
	return func() ([]string, error) { return c.list(flags...) }
}

func (c *Camera) list(flags ...string) ([]string, error) {
	args := []string{"ls-files", "-z", "--exclude-standard"}
	for _, pattern := range c.Skip {
		if name, isAnchored := strings.CutPrefix(pattern, "/"); isAnchored {
			pattern = "/" + c.private.fromTop(name)
		}
		args = append(args, "--exclude="+pattern)
	}
	out, err := c.private.git(append(args, flags...)...)
	paths := splitZ(out)
	for i, name := range paths {
		if paths[i] = c.private.toProject(name); strings.HasSuffix(name, "/") && !strings.HasSuffix(paths[i], "/") {
			paths[i] += "/"
		}
	}
	return paths, err
}

// IgnoredEntries lists the files and folders that git ignores in this checkout.
func (r *Repo) IgnoredEntries() ([]string, error) {
	return (&Camera{private: r}).list("--others", "--ignored", "--directory")
}

// Outside reports whether a path leaves the project.
func Outside(name string) bool { return strings.HasPrefix(name, "../") }

// Ignored returns those of the paths that git's rules ignore and that it does not track.
func (r *Repo) Ignored(paths ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.query(r.joinZ(paths), "check-ignore", "-z", "--stdin")
	return r.projectPaths(out), err
}

// SaveIndex copies the user's index to file.
func (r *Repo) SaveIndex(file string) error { return copyIndex(filepath.Join(r.GitDir, "index"), file) }

// LoadIndex makes a copy from SaveIndex the user's index again.
func (r *Repo) LoadIndex(file string) error { return copyIndex(file, filepath.Join(r.GitDir, "index")) }

// copyIndex keeps the file's time, by which git knows which entries to distrust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := renameio.NewPendingFile(to, renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer target.Cleanup() //nolint:errcheck // it only removes what a failure left
	if _, err := io.Copy(target.File, source); err != nil {
		return err
	}
	if err := target.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
