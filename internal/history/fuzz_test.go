package history

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"murmur8/internal/statefile"
)

func FuzzEntry(f *testing.F) {
	f.Add(`{"slug":"=a","status":"success","startedAt":"2026-03-02 09:00:00","totalDurationMs":"5","totalCost":0.1,"own":{"a":[1]},` +
		`"stages":{"alex":{"durationMs":1,"tokens":{"input":1},"feedback":{"rating":4,"issues":["a"],"rec":"proceed"},"own":1}},"gates":[{"rating":2}]}`)
	f.Add(`{"slug":"a","status":"partial","baseBranch":"main","features":[{"slug":"b","startedAt":"2026-03-02T09:00:00Z"}],"questionCount":1}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if !json.Valid([]byte(raw)) { // statefile lets no such file through
			return
		}
		stored, err := decode(raw)
		if err != nil {
			return
		}
		// An entry that was read can be recorded again, as a resumed run's is.
		known, err := statefile.Marshal(stored.Whole())
		if err != nil {
			t.Fatal(err)
		}
		merged, err := keepUnknown(string(known), gjson.Parse(raw), gjson.ParseBytes(known))
		if err != nil {
			t.Fatal(err)
		}
		if file := appendEntry([]byte("[1]"), merged); !json.Valid(file) || len(split(view(file))) != 2 {
			t.Fatalf("a damaged file: %s", file)
		}

		var asJSON, asCSV strings.Builder
		if err := WriteJSON(&asJSON, []*Stored{stored}); err != nil || !json.Valid([]byte(asJSON.String())) {
			t.Errorf("exported %s, %v", &asJSON, err)
		}
		_ = WriteCSV(&asCSV, []*Stored{stored})
		rows, err := csv.NewReader(strings.NewReader(asCSV.String())).ReadAll()
		if err != nil || len(rows) != 2 || strings.ContainsAny(rows[1][0][:1], "=+-@") {
			t.Errorf("exported %q, %v", rows, err)
		}
	})
}
