// Package scratch makes throwaway copies of a git tree in which its tests can run.
package scratch

import (
	"cmp"
	"context"
	_ "embed" // for the Python hook
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"murmur8/internal/git"
	"murmur8/internal/plain"
	"murmur8/internal/testrun"
)

//go:embed sitecustomize.py
var pythonHook []byte

// A Source is a tree, and what its copies borrow from the checkout.
type Source struct {
	repo    *git.Repo
	entries []git.Entry
	ignored []string
}

// Of prepares to copy a tree.
func Of(repo *git.Repo, tree git.Tree) (*Source, error) {
	entries, err := repo.Entries(tree)
	ignored, ignoredErr := repo.IgnoredEntries()
	return &Source{repo, entries, ignored}, cmp.Or(err, ignoredErr)
}

// Test runs a suite on a whole copy of a tree, narrowed to the files in only where the runner allows.
func Test(ctx context.Context, repo *git.Repo, tree git.Tree, suite testrun.Suite, only []string) (testrun.Report, error) {
	source, err := Of(repo, tree)
	if err != nil {
		return testrun.Report{}, err
	}
	c, err := source.Copy()
	if err != nil {
		return testrun.Report{}, err
	}
	defer c.Close()
	return c.Run(ctx, suite, only)
}

// A Copy is a folder that may be changed freely. Close removes it.
type Copy struct {
	Root  string   // the project's place in it
	Files []string // those of the tree that it holds
	top   string
	dir   string
	repo  *git.Repo
}

// Copy copies the whole tree.
func (s *Source) Copy() (*Copy, error) {
	return s.copy(func(c *Copy) error { return c.export(s.entries) })
}

// Linked copies the whole tree, and links just these ignored entries and submodules, where Copy would choose for itself.
func Linked(repo *git.Repo, tree git.Tree, borrowed []string) (*Copy, error) {
	entries, err := repo.Entries(tree)
	if err != nil {
		return nil, err
	}
	return (&Source{repo: repo}).copy(func(c *Copy) error {
		err := c.export(entries)
		for _, entry := range borrowed {
			// A submodule is exported as an empty folder. An entry inside one that is linked needs no link of its own.
			link := filepath.Join(c.Root, entry)
			if parent, _ := filepath.EvalSymlinks(filepath.Dir(link)); strings.HasPrefix(parent, c.top) {
				_ = syscall.Rmdir(link)
				_ = os.Symlink(repo.Abs(entry), link)
			}
		}
		return err
	})
}

func (s *Source) copy(fill func(*Copy) error) (*Copy, error) {
	dir, err := os.MkdirTemp("", "murmur8-scratch-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	c := &Copy{dir: dir, top: filepath.Join(dir, "tree", filepath.Base(s.repo.Top)), repo: s.repo}
	c.Root = filepath.Join(c.top, s.repo.Prefix)
	if err = cmp.Or(os.MkdirAll(c.Root, 0o755), os.WriteFile(filepath.Join(dir, "sitecustomize.py"), pythonHook, 0o600), fill(c)); err == nil {
		err = c.borrow(s)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Copy) export(entries []git.Entry) error {
	for _, e := range entries {
		c.Files = append(c.Files, e.Path)
	}
	return c.repo.ExportEntries(entries, c.top)
}

// Close removes the copy.
func (c *Copy) Close() { _ = os.RemoveAll(c.dir) }

// Write replaces a file's content. It follows no link out of the copy.
func (c *Copy) Write(name, content string) error {
	root, err := os.OpenRoot(c.top)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFile(filepath.Join(c.repo.Prefix, name), []byte(content), 0o644)
}

// Run runs a suite in the copy. Each of exports is a shell assignment for its command.
func (c *Copy) Run(ctx context.Context, suite testrun.Suite, only []string, exports ...string) (testrun.Report, error) {
	// Left to itself, uv would point the borrowed environment at the copy for good.
	exports = append(slices.Clone(exports), "UV_NO_SYNC=1", "MURMUR8_CHECKOUT="+plain.ShellWord(c.repo.Top), "MURMUR8_COPY="+plain.ShellWord(c.top))
	exports = append(exports, "GOTMPDIR="+plain.ShellWord(c.dir)) // a build that is cut off leaves its folder behind
	if slices.ContainsFunc(c.Files, func(name string) bool { return strings.HasSuffix(name, ".py") }) {
		exports = append(exports, `PYTHONPATH="$PYTHONPATH${PYTHONPATH:+:}"`+plain.ShellWord(c.dir)) // last, as a runner's hook has the same name
	}
	prefix := "export " + strings.Join(exports, " ") + "\n"
	suite.Command, suite.Parts = prefix+suite.Command, slices.Clone(suite.Parts)
	for i, part := range suite.Parts {
		suite.Parts[i].Command = prefix + part.Command
	}
	report, err := suite.Run(ctx, c.Root, only)
	if err != nil {
		err = runError{err, prefix}
	}
	return report, err
}

// A runError shows the test command as the user wrote it.
type runError struct {
	cause  error
	prefix string
}

func (e runError) Error() string {
	return strings.NewReplacer(e.prefix, "", strings.Trim(strconv.Quote(e.prefix), `"`), "").Replace(e.cause.Error())
}

func (e runError) Unwrap() error { return e.cause }
