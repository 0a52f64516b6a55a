// Package queue keeps .claude/implement-queue.json, a view of where each
// feature stands. Runs write it and never read it.
package queue

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"murmur8/internal/history"
	"murmur8/internal/statefile"
)

// State says which list a feature is in.
type State string

// The states of a feature.
const (
	Working   State = "working" // current, and in its persona's queue
	Waiting   State = "waiting" // in its persona's queue
	Completed State = "completed"
	Failed    State = "failed"
	Dropped   State = "dropped" // in no list
)

// Position is where one feature stands.
type Position struct {
	Slug, Stage                string
	State                      State
	Reason, CommitHash         string
	TestCount, Attempts        int
	Technical, BusinessContext bool
}

func lists() []string {
	return []string{"alexQueue", "cassQueue", "nigelQueue", "codeyQueue", "completed", "failed"}
}

// Move puts a feature in its one list. Other features' entries and unknown keys stay.
func Move(root string, p Position) error {
	return update(root, func(doc *document) {
		if p.State == Working {
			doc.set("current", p.asCurrent(doc))
		} else if SlugOf(doc.get("current")) == p.Slug {
			doc.set("current", nil)
		}
		for _, list := range lists() {
			entries, placed := []any{}, list != p.list()
			for _, entry := range doc.get(list).Array() {
				if SlugOf(entry) != p.Slug {
					entries = append(entries, json.RawMessage(entry.Raw))
				} else if !placed && strings.HasSuffix(list, "Queue") {
					entries, placed = append(entries, json.RawMessage(entry.Raw)), true // it keeps its place in line
				}
			}
			if !placed {
				entries = append(entries, p.asEntry(doc.now))
			}
			doc.set(list, entries)
		}
	})
}

// Reset empties every list.
func Reset(root string) error {
	return update(root, func(doc *document) {
		doc.set("current", nil)
		for _, list := range lists() {
			doc.set(list, []any{})
		}
	})
}

// Read returns the view as JSON, and creates the file if there is none.
// Agents wrote these files for the original, so any key may be missing.
func Read(root string) ([]byte, error) {
	data, err := statefile.Bytes(path(root))
	if data != nil {
		return data, checkShape(root, data)
	}
	if err == nil {
		err = Reset(root)
	}
	if err != nil {
		return nil, err
	}
	return statefile.Bytes(path(root))
}

func (p Position) list() string {
	switch p.State {
	case Completed, Failed:
		return string(p.State)
	case Dropped:
		return ""
	}
	persona, _, _ := strings.Cut(p.Stage, "-")
	if persona == "commit" {
		persona = "codey"
	}
	return persona + "Queue"
}

func (p Position) asEntry(now history.Time) any {
	entry := struct {
		Slug         string       `json:"slug"`
		MovedAt      history.Time `json:"movedAt,omitzero"`
		CompletedAt  history.Time `json:"completedAt,omitzero"`
		TestCount    int          `json:"testCount,omitempty"`
		CommitHash   string       `json:"commitHash,omitempty"`
		Stage        string       `json:"stage,omitempty"`
		Reason       *string      `json:"reason,omitempty"`
		FailedAt     history.Time `json:"failedAt,omitzero"`
		AttemptCount int          `json:"attemptCount,omitempty"`
	}{Slug: p.Slug}
	switch p.State {
	case Completed:
		entry.CompletedAt, entry.TestCount, entry.CommitHash = now, p.TestCount, p.CommitHash
	case Failed:
		entry.Stage, entry.Reason, entry.FailedAt, entry.AttemptCount = p.Stage, &p.Reason, now, p.Attempts
	default:
		entry.MovedAt = now
	}
	return entry
}

func (p Position) asCurrent(doc *document) *document {
	current := &document{}
	if old := doc.get("current"); old.Get("slug").Str == p.Slug {
		current.raw = []byte(old.Raw)
	}
	current.set("slug", p.Slug)
	current.set("stage", p.Stage)
	if !current.get("startedAt").Exists() {
		current.set("startedAt", doc.now)
	}
	featureType := "user-facing"
	if p.Technical {
		featureType = "technical"
	}
	current.set("featureType", featureType)
	current.set("skippedCass", p.Technical)
	current.set("needsBusinessContext", p.BusinessContext)
	return current
}

// SlugOf returns the feature that an entry names, be it an object or a bare name.
func SlugOf(entry gjson.Result) string { return cmp.Or(entry.Get("slug").Str, entry.Str) }

// A document is a JSON object that keeps its keys in order, and its first error.
type document struct {
	raw []byte
	now history.Time
	err error
}

func (d *document) get(key string) gjson.Result { return gjson.GetBytes(d.raw, key) }

func (d *document) set(key string, value any) {
	raw, err := statefile.Marshal(value)
	if err == nil {
		d.raw, err = sjson.SetRawBytes(d.raw, key, raw)
	}
	d.err = cmp.Or(d.err, err)
}

func (d *document) MarshalJSON() ([]byte, error) { return d.raw, d.err }

func update(root string, change func(*document)) error {
	return statefile.Update(path(root), func(current []byte) ([]byte, error) {
		if err := checkShape(root, current); err != nil {
			return nil, err
		}
		doc := &document{raw: current, now: history.Time{Time: time.Now()}}
		doc.set("lastUpdated", doc.now)
		if !doc.get("current").Exists() {
			doc.set("current", nil)
		}
		change(doc)
		return statefile.Marshal(doc)
	})
}

func checkShape(root string, data []byte) error {
	if data != nil && !gjson.ParseBytes(data).IsObject() {
		return statefile.Invalid(path(root), data, 0, errors.New("the queue must be a JSON object"))
	}
	for _, name := range lists() {
		if list := gjson.GetBytes(data, name); list.Type != gjson.Null && !list.IsArray() {
			return statefile.Invalid(path(root), data, list.Index, fmt.Errorf("%s must be a list", name))
		}
	}
	return nil
}

func path(root string) string { return filepath.Join(root, ".claude", "implement-queue.json") }
