package blueprint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// UpdateBacklog changes the backlog in the working tree; content is nil if there is none.
// It locks the file's folder, so that no lock file is left in the project.
func UpdateBacklog(root string, change func(content []byte) ([]byte, error)) error {
	path := filepath.Join(root, Backlog)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a linked file stays linked
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	defer lock.Close()
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	after, err := change(bytes.Clone(before))
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return renameio.WriteFile(path, after, 0o666, renameio.WithTempDir(dir))
}

// RemoveFromBacklog takes features' rows out of the backlog in the working tree.
func RemoveFromBacklog(root string, slugs ...string) error {
	if _, err := os.Stat(filepath.Join(root, Backlog)); errors.Is(err, fs.ErrNotExist) {
		return nil // and no folder is made for it
	}
	return UpdateBacklog(root, func(content []byte) ([]byte, error) {
		for _, slug := range slugs {
			content = WithoutBacklogRow(content, slug)
		}
		return content, nil
	})
}
