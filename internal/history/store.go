package history

import (
	"encoding/json"
	"path/filepath"

	"github.com/tidwall/gjson"

	"murmur8/internal/statefile"
)

func path(root string) string { return filepath.Join(root, ".claude", "pipeline-history.json") }

// Load returns the entries in file order, and an error for each malformed one.
func Load(root string) (entries []Entry, skipped []error, err error) {
	var raws []json.RawMessage
	_, err = statefile.Read(path(root), &raws)
	for _, raw := range raws {
		var e Entry
		if err := json.Unmarshal(raw, &e); err != nil {
			skipped = append(skipped, err)
			continue
		}
		entries = append(entries, e)
	}
	return entries, skipped, err
}

// Record appends the entry, or replaces the one with the same RunID.
func Record(root string, e Entry) error {
	raw, err := statefile.Marshal(e)
	if err != nil {
		return err
	}
	return statefile.Update(path(root), func(current []byte) ([]byte, error) {
		var raws []json.RawMessage
		if current != nil {
			if err := json.Unmarshal(current, &raws); err != nil {
				return nil, err
			}
		}
		for i, old := range raws {
			if e.RunID != "" && gjson.GetBytes(old, "runId").Str == e.RunID {
				raws[i] = raw
				return statefile.Marshal(raws)
			}
		}
		return statefile.Marshal(append(raws, raw))
	})
}
