package proof

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"murmur8/internal/blueprint"
)

func TestReadEvidenceReturnsWhatWasRendered(t *testing.T) {
	words := rapid.StringMatching("[a-cé|\\\\<*\\[#`-]{1,6}( [a-c|\\\\`-]{1,4}){0,2}")
	code := rapid.Map(words, func(s string) string { return strings.ReplaceAll(s, "`", "'") })
	rapid.Check(t, func(t *rapid.T) {
		e := Evidence{
			Slug: words.Draw(t, "slug"), RunID: "run", FeatureID: "feature", ParentRunID: rapid.SampledFrom([]string{"", "parent"}).Draw(t, "parent"),
			Command: code.Draw(t, "command"), Limits: rapid.SliceOfN(words, 0, 2).Draw(t, "limits"), Digests: map[string]string{},
		}
		var want []RecordRow
		for i := range rapid.IntRange(1, 4).Draw(t, "rows") {
			criterion := blueprint.Criterion{Story: rapid.SampledFrom([]string{"", "pay", "pay later"}).Draw(t, "story"), ID: fmt.Sprint("AC-", i), Title: words.Draw(t, "title")}
			claim := Claim{
				ID: fmt.Sprint("T-", i), Names: rapid.SliceOfN(code, 0, 3).Draw(t, "names"),
				Before: rapid.SampledFrom([]Outcome{Failed, NotBuilt, Guarded, Passed}).Draw(t, "before"), After: Passed,
			}
			for _, file := range rapid.SliceOfN(code, 1, 2).Draw(t, "files") {
				claim.Files, e.Digests["test/"+file] = append(claim.Files, "test/"+file), Digest([]byte(file))
			}
			e.Mappings = append(e.Mappings, blueprint.Mapping{Criterion: criterion, Tests: []blueprint.Row{{TestID: claim.ID}}})
			e.Verdict.Claims = append(e.Verdict.Claims, claim)
			want = append(want, RecordRow{criterion, claim.ID, claim.Files, append(claim.Names, "")[0], len(claim.Names), claim.Before, claim.After, claim.Before == NotBuilt})
		}
		text, err := e.Render()
		if err != nil {
			t.Fatal(err)
		}
		if rapid.Bool().Draw(t, "saved on Windows") {
			text = "\uFEFF" + strings.ReplaceAll(text, "\n", " \r\n")
		}
		r, err := ReadEvidence("EVIDENCE.md", text)
		got := []any{r.Slug, r.RunID, r.FeatureID, r.ParentRunID, r.Command, r.Rows, r.Limits, r.Digests, strings.HasPrefix(r.Summary, e.Summary()), err}
		if want := []any{e.Slug, e.RunID, e.FeatureID, e.ParentRunID, e.Command, want, e.Weaknesses(), e.Digests, true, nil}; !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %#v\nwant %#v\nfrom %s", got, want, text)
		}
	})
}

const editedEvidence = `---
evidenceVersion: 1
---
# Evidence — pay

| CRITERION | Test | After  | Before   |
| :-------- | ---- | ------ | -------- |
| R1        | T-1  | Passed | FAILED   |

| R2 | T-2 | passed | passed |
| R3 | none | manual | manual |
| R4 | T-4 | unproven | unproven |
| R5 | none | passed | failed |

## Review

* One finding,
  wrapped.

## Notes

| Criterion | Test | Before | After |
|---|---|---|---|
| R9 | T-9 | failed | passed |

## Superseded tests

| Test | Where | Reason |
|---|---|---|
| ` + "`TestOld` | `a_test.go`" + ` | Fees \| fines changed |

## Strength

Every test was
seen failing.
`

func TestReadEvidenceOfEveryKindOfRun(t *testing.T) {
	r, err := ReadEvidence("EVIDENCE.md", editedEvidence)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%q %q %q", r.Superseded, r.Strength, r.Review)
	for _, row := range r.Rows {
		got += fmt.Sprint(" ", row.Criterion, ":", row.IsGreen(), row.IsRedToGreen())
	}
	const want = `[{"TestOld" "a_test.go" "Fees | fines changed"}] "Every test was seen failing." ["One finding, wrapped."]` +
		` R1:true true R2:true false R3:false false R4:false false R5:false false`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReadEvidenceRefuses(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(editedEvidence, "Version: 1", "Version: 99", 1): "evidence of version 99",
		"proven\n":                       "needs evidenceVersion",
		"---\nevidenceVersion: 1\n---\n": "no table of criteria",
	} {
		if _, err := ReadEvidence("x/EVIDENCE.md", text); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "x/EVIDENCE.md") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
