package scaffold

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/tidwall/sjson"

	"murmur8/internal/statefile"
)

const (
	manifestPath    = ".blueprint/.installed.json"
	manifestVersion = 1
)

// withManifest lets change, under a lock, revise the record of which files
// were written and with what digests.
func withManifest(root string, change func(installed map[string]string) error) error {
	file := filepath.Join(root, manifestPath)
	return statefile.Update(file, func(doc []byte) ([]byte, error) {
		var manifest struct {
			Version int
			Files   map[string]string
		}
		_, err := statefile.Read(file, &manifest)
		if manifest.Version > manifestVersion {
			return nil, fmt.Errorf("%s has version %d, and this murmur8 reads up to %d. Install a newer murmur8", file, manifest.Version, manifestVersion)
		} else if err != nil {
			return nil, err
		}
		if manifest.Files == nil {
			manifest.Files = map[string]string{}
		}
		if err := change(manifest.Files); err != nil {
			return nil, err
		}
		if doc, err = sjson.SetBytes(doc, "version", manifestVersion); err != nil {
			return nil, err
		}
		if doc, err = sjson.SetBytes(doc, "files", manifest.Files); err != nil {
			return nil, err
		}
		return statefile.Marshal(json.RawMessage(doc))
	})
}
