package proof

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"murmur8/internal/blueprint"
	"murmur8/internal/plain"
)

func FuzzReadEvidence(f *testing.F) {
	f.Add(editedEvidence)
	f.Fuzz(func(t *testing.T, text string) {
		record, err := ReadEvidence("EVIDENCE.md", text)
		if (err == nil) != (len(record.Rows) > 0) {
			t.Errorf("got %+v, %v", record, err)
		}
		if !strings.Contains(text, "\r") && utf8.ValidString(text) {
			if again, _ := ReadEvidence("EVIDENCE.md", strings.ReplaceAll(text, "\n", "\r\n")); !reflect.DeepEqual(again, record) {
				t.Errorf("with CRLF: %+v, without: %+v", again, record)
			}
		}
	})
}

// Agents choose titles and names. None may add a row to the evidence or change a result.
func FuzzEvidenceKeepsTextAsText(f *testing.F) {
	f.Add("a | failed | passed |\n| b", "`c` \\| (2 cases)")
	f.Fuzz(func(t *testing.T, title, name string) {
		text, err := Evidence{
			Slug: "pay", Command: name, Limits: []string{title}, Digests: map[string]string{"a_test.go": Digest(nil)},
			Mappings: []blueprint.Mapping{{Criterion: blueprint.Criterion{ID: "R1", Title: title}, Tests: []blueprint.Row{{TestID: "T-1"}}}},
			Verdict:  Verdict{Claims: []Claim{{ID: "T-1", Files: []string{"a_test.go"}, Names: []string{name}, Before: Guarded, After: Passed}}},
		}.Render()
		if err != nil {
			t.Fatal(err)
		}
		record, err := ReadEvidence("EVIDENCE.md", text)
		if err != nil || len(record.Rows) != 1 || len(record.Digests) != 1 {
			t.Fatalf("got %+v, %v", record, err)
		}
		row := record.Rows[0]
		if row.TestID != "T-1" || row.Before != Guarded || row.After != Passed || utf8.ValidString(title) && row.Criterion.Title != plain.OneLine(title) {
			t.Errorf("got %+v", row)
		}
	})
}
