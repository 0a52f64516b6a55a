package blueprint

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// fuzzText runs check on UTF-8 with LF line ends, grown from the seeds.
func fuzzText(f *testing.F, check func(t *testing.T, text string), seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\r"+bom) {
			check(t, text)
		}
	})
}

func savedOnWindows(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") }

// readAlike reads text, and checks that it reads the same when saved on Windows.
func readAlike[T any](t *testing.T, text string, read func(string) (T, error)) (T, error) {
	got, err := read(text)
	again, errAgain := read(savedOnWindows(text))
	equal(t, again, got)
	equal(t, fmt.Sprint(errAgain), fmt.Sprint(err))
	return got, err
}

func distinctIDs(t *testing.T, criteria []Criterion) {
	seen := map[string]bool{"": true}
	for _, c := range criteria {
		equal(t, seen[c.ID], false)
		seen[c.ID] = true
	}
}

func FuzzStory(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		read := func(text string) ([]Criterion, error) { return ParseStory("story-pay.md", text) }
		criteria, err := readAlike(t, text, read)
		distinctIDs(t, criteria)
		equal(t, len(criteria) > 0 || err != nil, true)
		// Nothing that comes before a criterion can hide it in silence.
		criteria, err = read(text + "\n\n### AC-987654: Last\n")
		equal(t, err != nil || slices.ContainsFunc(criteria, func(c Criterion) bool { return c.ID == "AC-987654" }), true)
	}, storyStart+"**AC-1 — One**\n- Given a\n\n### AC2: Two\n```\nb\n```\n<!-- c -->", storyStart+"1. Given a\n2. B\n\n|a|\n|-|\n|b|")
}

func FuzzSpec(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		spec, _ := readAlike(t, text, ParseSpec)
		distinctIDs(t, spec.Rules)
		equal(t, DroppedLines(text, text, ""), nil)
		equal(t, SplitDraft(text).String(), text)
		equal(t, DependsOn(savedOnWindows(text), []string{"pay"}), DependsOn(text, []string{"pay"}))
		for _, saved := range []string{text, savedOnWindows(text)} {
			stamped := WithFeatureID([]byte(saved), "f-1")
			equal(t, FeatureID(Text(stamped)), "f-1")
			equal(t, WithFeatureID(stamped, "f-1"), stamped)
		}
	}, "---\nfeatureId: a\ndependsOn: [pay]\n---\n"+specStart+"- R1: One <b>\n## Dependencies\n- pay", specStart+"|Rule|\n|-|\n|One|\n### Two\nIt needs pay.")
}

func FuzzTestSpec(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		rows, err := readAlike(t, text, ParseTestSpec)
		equal(t, len(rows) > 0 || err != nil, true)
		for _, r := range rows {
			equal(t, MentionsID(r.TestID+" passes", r.TestID), true)
		}
		mappings, _ := Map(twoStories, rows)
		for _, m := range mappings {
			for _, r := range m.Tests {
				equal(t, slices.Contains(r.Criteria, m.Criterion.ID), true)
			}
		}
	}, withStory+"| pay | AC-1, 2 | T-1.1 to T-1.3 | GUARD: a |", "## Story: pay\n"+noStory+"| AC-1 (pay-online) | T-1 | a |\n\n| R1–R2 | T2 | b |")
}

func FuzzPlanAndHandoff(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		plan, _ := readAlike(t, text, ParsePlan)
		handoff, _ := readAlike(t, text, ParseHandoff)
		for _, paths := range [][]string{plan.Files, handoff.Paths} {
			equal(t, slices.Contains(paths, ""), false)
			equal(t, len(slices.Compact(slices.Sorted(slices.Values(paths)))), len(paths))
		}
	}, "## Steps\n1. [a/b.go] CREATE — c\n## Files\n|Path|\n|-|\n|`d.js`|", "**For:** Cass\n### Files\n- `a b/c.md`, [d](e/f.go#g)")
}

func FuzzBacklog(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		before, _ := readAlike(t, text, ParseBacklog)
		row := BacklogRow{Slug: "quite-new", Description: "a | b", Status: Ready}
		added, err := WithBacklogRow([]byte(text), row)
		if err != nil {
			return
		}
		with, _ := ParseBacklog(string(added))
		equal(t, slices.Contains(with, row), true)
		after, _ := ParseBacklog(string(WithoutBacklogRow(added, row.Slug)))
		equal(t, after, before)
	}, "## Backlog\n"+backlogHeader+"\n|-|-|-|-|-|\n| ⏳ | P1 | S | pay | Pay |\n## Details\n### pay\nMore.\n```\n## a\n```\n<!-- b -->")
}
