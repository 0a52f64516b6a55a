package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The most that is copied of one ignored file or folder.
const (
	maxBorrowedFiles = 1000
	maxBorrowedBytes = 32 << 20
)

// derived folders hold the checkout's own code in another form, which would stand in for the copy's.
var derived = strings.Fields("dist build out target coverage htmlcov __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .next .nuxt .gradle .claude")

// borrow links installed dependencies and submodules, and copies other small ignored
// things such as generated code, so that no build in the copy writes to the checkout.
func (c *Copy) borrow(s *Source) error {
	var errs []error
	for _, e := range s.entries {
		if to := filepath.Join(c.Root, e.Path); e.IsSubmodule() && syscall.Rmdir(to) == nil {
			errs = append(errs, os.Symlink(c.repo.Abs(e.Path), to))
		}
	}
	for _, entry := range s.ignored {
		from, to, name := c.repo.Abs(entry), filepath.Join(c.Root, entry), path.Base(entry)
		parent, _ := filepath.EvalSymlinks(filepath.Dir(to))
		if exists(to) || !strings.HasPrefix(parent, c.top) || slices.Contains(derived, name) {
			continue
		}
		switch {
		case name == "node_modules":
			errs = append(errs, c.linkPackages(from, to))
		case name == "vendor" || exists(filepath.Join(from, "pyvenv.cfg")):
			errs = append(errs, os.Symlink(from, to))
		case isSmall(from):
			_ = copyAll(from, to) // what cannot be read is left out, and the tests will say if they need it
		}
	}
	return errors.Join(errs...)
}

// linkPackages links each package by itself, so that those of a workspace lead
// to the copy's sources, and so that tools keep their caches in the copy.
func (c *Copy) linkPackages(from, to string) error {
	packages, _ := os.ReadDir(from)
	errs := []error{os.Mkdir(to, 0o755)}
	for _, p := range packages {
		target, link := filepath.Join(from, p.Name()), filepath.Join(to, p.Name())
		if p.Name() == ".cache" || strings.HasPrefix(p.Name(), ".vite") {
			continue
		}
		if p.Name()[0] == '@' || p.Name() == ".bin" {
			errs = append(errs, c.linkPackages(target, link))
			continue
		}
		if p.Type()&fs.ModeSymlink != 0 {
			resolved, _ := filepath.EvalSymlinks(target)
			if inside, ok := strings.CutPrefix(resolved+"/", c.repo.Top+"/"); ok && !strings.Contains(inside, "node_modules/") {
				target = filepath.Join(c.top, inside)
			}
		}
		errs = append(errs, os.Symlink(target, link))
	}
	return errors.Join(errs...)
}

func isSmall(top string) bool {
	files, bytes := 0, int64(0)
	return filepath.WalkDir(top, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files, bytes = files+1, bytes+info.Size()
		isSpecial := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
		if files > maxBorrowedFiles || bytes > maxBorrowedBytes || entry.Name() == ".git" || isSpecial {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}

func copyAll(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, info.Mode().Perm())
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
