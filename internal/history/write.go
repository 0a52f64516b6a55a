package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"murmur8/internal/statefile"
)

// Record appends the entry. If its run is already there, as after a pause, it
// replaces that entry and keeps the keys that this program does not know.
func Record(root string, e Entry) error {
	raw, err := statefile.Marshal(e)
	if err == nil && e.Type == "refinement" && e.ParentRunID == "" {
		raw, err = sjson.SetBytes(raw, "parentRunId", nil)
	}
	if err != nil {
		return err
	}
	return update(root, func(data []byte) ([]byte, error) {
		at, old := findLast(data, e.RunID, func(s *Stored) bool { return s.RunID == e.RunID })
		if old == nil {
			return appendEntry(data, string(raw)), nil
		}
		known, err := statefile.Marshal(old.Whole())
		if err != nil {
			return nil, err
		}
		merged, err := keepUnknown(string(raw), gjson.Parse(old.JSON), gjson.ParseBytes(known))
		if err != nil {
			return nil, err
		}
		return slices.Replace(data, at.start, at.end, []byte(indented(merged))...), nil
	})
}

// SetCommit changes the commit of those of these runs that made one, as landing gives it a new id.
func SetCommit(root string, runIDs []string, commit string) error {
	entries, _, err := Load(root)
	for _, e := range entries {
		if slices.Contains(runIDs, e.RunID) && e.CommitHash != nil && *e.CommitHash != commit {
			e.CommitHash = &commit
			err = errors.Join(err, Record(root, e))
		}
	}
	return err
}

// keepUnknown adds to next the keys of old that decoding loses, at any depth.
func keepUnknown(next string, old, known gjson.Result) (_ string, err error) {
	for key, value := range old.ForEach {
		path := gjson.Escape(key.Str)
		current, raw := gjson.Get(next, path), value.Raw
		if current.IsObject() && value.IsObject() {
			if raw, err = keepUnknown(current.Raw, value, known.Get(path)); err != nil {
				return "", err
			}
		} else if current.Exists() || known.Get(path).Exists() {
			continue
		}
		if next, err = setKey(next, key.Str, raw); err != nil {
			return "", err
		}
	}
	return next, nil
}

// Append adds an entry given as JSON, unchanged, and returns its slug.
func Append(root, raw string) (slug string, err error) {
	object, err := parseObject(raw)
	if err != nil {
		return "", err
	}
	required := []string{"slug", "status", "startedAt", "completedAt", "totalDurationMs"}
	if missing := slices.DeleteFunc(required, func(key string) bool { return object.Get(key).String() != "" }); len(missing) > 0 {
		return "", fmt.Errorf("the entry is missing required fields: %s", strings.Join(missing, ", "))
	}
	s, err := decode(raw)
	if err != nil {
		return "", fmt.Errorf("the entry is not valid: %w. Times look like 2026-03-02T09:00:00.000Z, and totalDurationMs is a number", err)
	}
	return s.Slug, update(root, func(data []byte) ([]byte, error) { return appendEntry(data, raw), nil })
}

// UpdateStage merges a JSON object into a stage of the slug's last entry.
func UpdateStage(root, slug, stage, raw string) error {
	fields, err := parseObject(raw)
	if err != nil {
		return err
	}
	return update(root, func(data []byte) ([]byte, error) {
		at, old := findLast(data, slug, func(s *Stored) bool { return s.Slug == slug })
		if old == nil {
			return nil, fmt.Errorf("no run of %q is on record. See which are: murmur8 history --all", slug)
		}
		merged, err := mergeAt(gjson.Parse(old.JSON), []string{"stages", stage}, fields)
		if err != nil {
			return nil, err
		}
		return slices.Replace(data, at.start, at.end, []byte(indented(merged))...), nil
	})
}

// mergeAt sets the fields in the object at a path, creating objects as needed.
func mergeAt(object gjson.Result, path []string, fields gjson.Result) (merged string, err error) {
	if merged = object.Raw; !object.IsObject() {
		merged = "{}"
	}
	if len(path) > 0 {
		inner, err := mergeAt(object.Get(gjson.Escape(path[0])), path[1:], fields)
		if err != nil {
			return "", err
		}
		return setKey(merged, path[0], inner)
	}
	for key, value := range fields.ForEach {
		if merged, err = setKey(merged, key.Str, value.Raw); err != nil {
			return "", err
		}
	}
	return merged, nil
}

// Clear removes every entry and says how many there were.
func Clear(root string) (removed int, err error) {
	err = update(root, func(data []byte) ([]byte, error) {
		removed = len(split(view(data)))
		return []byte("[]"), nil
	})
	return removed, err
}

// update edits the file's bytes, so other entries stay exactly as they are.
func update(root string, change func(array []byte) ([]byte, error)) error {
	return statefile.Update(Path(root), func(data []byte) ([]byte, error) {
		if data == nil {
			data = []byte("[]")
		}
		if err := checkArray(root, data); err != nil {
			return nil, err
		}
		return change(data)
	})
}

// findLast returns the last well-formed entry that matches a non-empty name.
func findLast(data []byte, name string, matches func(*Stored) bool) (span, *Stored) {
	if name == "" {
		return span{}, nil
	}
	text := view(data)
	for _, at := range slices.Backward(split(text)) {
		// An entry can hold the name only as it is, or with escapes.
		if raw := at.in(text); strings.Contains(raw, name) || strings.Contains(raw, `\`) {
			if s, _ := decode(raw); s != nil && matches(s) {
				return at, s
			}
		}
	}
	return span{}, nil
}

func appendEntry(array []byte, raw string) []byte {
	array = bytes.TrimSpace(array)
	array = bytes.TrimSpace(array[:len(array)-1])
	if len(array) > len("[") {
		array = append(array, ',')
	}
	return fmt.Appendf(array, "\n  %s\n]", indented(raw))
}

// indented lays out an entry as an element of the file's array.
func indented(raw string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(strings.TrimSpace(raw)), "  ", "  ") // callers pass valid JSON
	return out.String()
}

func parseObject(raw string) (gjson.Result, error) {
	if err := json.Unmarshal([]byte(raw), new(any)); err != nil {
		return gjson.Result{}, fmt.Errorf("invalid JSON: %w", err)
	}
	object := gjson.Parse(raw)
	if !object.IsObject() {
		return object, errors.New("invalid JSON: expected an object in { }")
	}
	return object, nil
}

// setKey takes the key literally, where sjson would see a path or an index.
func setKey(object, key, raw string) (string, error) {
	return sjson.SetRaw(object, ":"+gjson.Escape(key), raw)
}
