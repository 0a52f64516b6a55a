package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// A Camera takes snapshots of the working tree through a private index, so
// the user's own index is neither changed nor believed.
type Camera struct {
	private *Repo
	// Skip holds gitignore patterns for more untracked files to leave out. A leading slash is the project root.
	Skip []string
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
func (c *Camera) Snapshot(always ...string) (Tree, error) {
	paths, err := c.list("--modified", "--others")
	if err != nil {
		return "", err
	}
	// A name that ends in a slash is a nested repository, which has its own history.
	paths = slices.DeleteFunc(paths, func(name string) bool { return strings.HasSuffix(name, "/") })
	for _, dir := range always {
		_ = fs.WalkDir(os.DirFS(c.private.Root), dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".md") {
				paths = append(paths, name)
			}
			return nil
		})
	}
	if err := c.private.stage(paths); err != nil {
		return "", err
	}
	return c.private.writeTree()
}

// Files lists the project's files in the last snapshot.
func (c *Camera) Files() ([]string, error) {
	paths, err := c.list("--cached")
	return slices.DeleteFunc(paths, Outside), err
}

// Unseen lists what snapshots leave out: ignored files, nested repositories and submodules.
func (c *Camera) Unseen() ([]string, error) {
	ignored, err := c.list("--others", "--ignored", "--directory")
	nested, nestedErr := c.list("--others")
	staged, stagedErr := c.private.git("ls-files", "-z", "--stage")
	for _, line := range splitZ(staged) {
		if _, name, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, submoduleMode) {
			nested = append(nested, c.private.toProject(name))
		}
	}
	return append(ignored, nested...), errors.Join(err, nestedErr, stagedErr)
}

func (c *Camera) list(flags ...string) ([]string, error) {
	args := append([]string{"ls-files", "-z", "--exclude-standard"}, flags...)
	for _, pattern := range c.Skip {
		if name, isAnchored := strings.CutPrefix(pattern, "/"); isAnchored {
			pattern = "/" + c.private.fromTop(name)
		}
		args = append(args, "--exclude="+pattern)
	}
	out, err := c.private.git(args...)
	paths := c.private.projectPaths(out)
	for i, name := range splitZ(out) {
		if strings.HasSuffix(name, "/") && !strings.HasSuffix(paths[i], "/") {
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
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(to, data, 0o644); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
