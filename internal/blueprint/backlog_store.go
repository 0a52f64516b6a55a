package blueprint

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"murmur8/internal/statefile"
)

// UpdateBacklog changes the backlog in the working tree; content is nil if there is none.
func UpdateBacklog(root string, change func(content []byte) ([]byte, error)) error {
	return statefile.Locked(filepath.Join(root, Backlog), func(path string) error {
		before, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		after, err := change(bytes.Clone(before))
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		return renameio.WriteFile(path, after, 0o666, renameio.WithTempDir(filepath.Dir(path)))
	})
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
