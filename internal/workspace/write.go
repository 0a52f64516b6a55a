package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/google/renameio/v2"

	"murmur8/internal/secret"
)

// ErrFolder is for a path inside the project that is a folder, or is under a file.
var ErrFolder = errors.New("a file and a folder would have the same name")

// Resolve returns the project path that a name from an agent's reply really
// leads to, or why no file may be written there. It reads the disk, so call it inside a step.
func (w *Workspace) Resolve(name string) (string, error) {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == '\\' }) {
		return "", errors.New("it is not a usable path")
	}
	if !filepath.IsAbs(name) {
		name = w.repo.Abs(name)
	}
	existing, rest := filepath.Clean(name), ""
	for _, err := os.Lstat(existing); err != nil; _, err = os.Lstat(existing) {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	resolved, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return "", errors.New("it is behind a broken link")
	}
	name, _ = filepath.Rel(w.repo.Root, filepath.Join(resolved, rest)) // both are absolute
	info, err := os.Stat(resolved)
	switch {
	case !filepath.IsLocal(name):
		return "", errors.New("it is outside the project")
	case IsPrivate(name):
		return "", errors.New("agents may not write to .git or .env")
	case err != nil || info.IsDir() == (rest == ""):
		return "", ErrFolder
	}
	return name, nil
}

// IsPrivate reports whether a path is in .git or is a file of secrets.
func IsPrivate(name string) bool {
	return slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") || secret.IsDotenv(name)
}

// Write replaces a file in one move. It keeps the file's mode, line endings and byte-order mark.
func (w *Workspace) Write(name string, content []byte) error {
	file := w.repo.Abs(name)
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if crlf := []byte("\r\n"); 2*bytes.Count(old, crlf) > bytes.Count(old, crlf[1:]) && !bytes.Contains(content, crlf) {
		content = bytes.ReplaceAll(content, crlf[1:], crlf)
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(old, bom) && !bytes.HasPrefix(content, bom) {
		content = append(bom, content...)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, 0o644)
}
