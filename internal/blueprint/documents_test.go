package blueprint

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sample(t rapid.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	problems(t, err)
	return string(data)
}

func titles(criteria []Criterion) string {
	var all []string
	for _, c := range criteria {
		all = append(all, c.ID+" "+c.Title)
	}
	return strings.Join(all, "; ")
}

// restyle returns a document as someone else might have typed and saved it.
func restyle(t *rapid.T, text string) string {
	headings := regexp.MustCompile(`(?m)^(##+) (?:\d+\. )?(.*)`)
	for _, change := range []func(string) string{
		func(s string) string { return strings.ReplaceAll(s, "Behaviour", "Behavior") },
		func(s string) string { return strings.ReplaceAll(s, "\n\n## ", "\n---\n## ") },
		func(s string) string { return strings.ReplaceAll(s, "|\n| R", "|\n\n| R") },
		func(s string) string {
			return regexp.MustCompile(`(?m)^## .*`).ReplaceAllStringFunc(s, strings.ToUpper)
		},
		func(s string) string { return headings.ReplaceAllString(s, "$1 7) $2") },
		func(s string) string { return headings.ReplaceAllString(s, "#$1 $2") },
		func(s string) string {
			return s + "\n```\n## Rules\n### AC-9: quoted\n```\n<!--\n**AC-8 — old**\n-->\n"
		},
		func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		func(s string) string { return bom + s },
	} {
		if rapid.Bool().Draw(t, "change") {
			text = change(text)
		}
	}
	return text
}

func TestAFeatureReadsTheSameInAnyStyle(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		spec, err := ParseSpec(restyle(t, sample(t, "FEATURE_SPEC.md")))
		problems(t, err)
		equal(t, spec.Title, "Late Fees")
		equal(t, titles(spec.Rules), "R1 Grace; R2 Rate; R3 Cap; R4 Charge; R5 Amount; R6 No credit; R7 Block; R8 Returns")

		var criteria []Criterion
		for _, name := range []string{"story-charge-late-fee.md", "story-see-and-pay.md", "story-borrowing-block.md"} {
			own, err := ParseStory("any/"+name, restyle(t, sample(t, name)))
			problems(t, err)
			criteria = append(criteria, own...)
		}
		equal(t, criteria[5].String()+" "+criteria[5].Title, "see-and-pay AC-2 Pay in part or in full")
		equal(t, strings.HasSuffix(criteria[5].Wording, "and $0.00 after the second "), true)
		equal(t, strings.Contains(criteria[3].Wording, "Waiving"), false)
		rows, err := ParseTestSpec(restyle(t, sample(t, "test-spec.md")))
		problems(t, err)
		mappings, err := Map(criteria, rows)
		problems(t, err)
		equal(t, len(mappings), 12)
		for i, m := range mappings {
			equal(t, testIDs(m), fmt.Sprintf("T-%d.%d", i/4+1, i%4+1))
		}

		handoff, err := ParseHandoff(restyle(t, sample(t, "handoff-nigel.md")))
		problems(t, err)
		equal(t, handoff.For, "Codey")
		equal(t, len(handoff.Paths), 4)
		plan, err := ParsePlan(restyle(t, sample(t, "IMPLEMENTATION_PLAN.md")))
		problems(t, err)
		equal(t, len(plan.Files), 6)
	})
}

func TestScrapsOfMarkdownAreRefused(t *testing.T) {
	t.Parallel()
	scrap := rapid.SampledFrom([]string{
		"\n", "\n\n", "# ", "## Rules\n", "- ", "1. ", "> ", "    ", "|", "| AC | Test ID |\n|-|-|\n", "**", "`", "```", "---", "<a>", "AC-1", "R2", "T-1", " to ", "(", "é", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(scrap, 0, 60).Draw(t, "scraps"), "")
		_, spec := ParseSpec(text)
		criteria, story := ParseStory("story-a.md", text)
		_, handoff := ParseHandoff(text)
		_, plan := ParsePlan(text)
		equal(t, spec != nil && story != nil && handoff != nil && plan != nil, true)
		rows, _ := ParseTestSpec(text)
		mappings, _ := Map(criteria, rows)
		equal(t, len(mappings), len(criteria))
		equal(t, DroppedLines(text, text, ""), nil)
	})
}

const storyStart = "# Story\nAs a member, I want to pay.\n## Acceptance criteria\n"

func TestStoryForms(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"**AC-1 — One**\n- Given a\n**AC-2 — Two**\n- Given b",
		"**AC1 – One** and more\n\n**ac 02:** Two",
		"## AC-1: One\nAC-2 covers the rest.\n## AC-2: Two",
		"AC‐1: One\n- Given the cap (see AC-5)\n\nAC.2: Two",
		"- [x] AC-1 One\n- [ ] [AC-2] Two",
		"| Id | What |\n|-|-|\n| AC-1 | One |\n| `AC-2` | Two |",
		"### Acceptance criterion 1. One\n## Edge cases\n__AC-2 — Two__\n## Notes\n- **AC-1**: ask\n- AC-7 of another story",
	} {
		criteria, err := ParseStory("story-pay.md", storyStart+body)
		problems(t, err)
		equal(t, titles(criteria), "AC-1 One; AC-2 Two")
	}
}

func TestNoCriterionIsMissedSilently(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		"**AC-1 — One**\n\n**AC-01 — Two**":               "AC-1 is defined twice",
		"**AC-1 — One**\n\n**AC-1b — Two**":               "cannot be read",
		"### AC-1: One\n### AC-1.1: Two":                  "cannot be read",
		"**AC-1 — One**\n\n**AC-X — Two**":                "cannot be read",
		"- AC-1: One\n- Two":                              `"Two" stands among`,
		"### AC-1: One\n- Given a\n### Two\n- Given b":    `"Two" stands among`,
		"### AC-1: One\n```\nexample\n### AC-2: Hidden":   "never closed",
		"### AC-1: One\n<!-- note\n### AC-2: Hidden":      "never closed",
		"It should work.":                                 "no acceptance criterion",
		"```gherkin\nScenario: One\n```":                  "no acceptance criterion",
		"### AC-1: One\n### Scenario 2 (AC-2): Two":       "has the id AC-2",
		"### AC-1: One\n```gherkin\nAC-2: Two\n```":       "has the id AC-2",
		"**AC-1 — One** Given a. **AC-2 — Two** Given b":  "has the id AC-2",
		"**AC-1 / AC-2 — Both**":                          "has the id AC-2",
		"### AC-1: One\n<h3>AC-2: Two</h3>":               "has the id AC-2",
		"### AC-1: One\n### ＡＣ-２: Two":                    "has the id AC-2",
		"### AC-1: One\n## Edge cases\nAC-2 Two":          "has the id AC-2",
		"**AC-1 — One**\n\n**Two**\nWhen b\nThen c":       `"Two" stands among`,
		"1. **AC-1** One\n### Errors\n1. Given a, then b": "part of no criterion",
	} {
		_, err := ParseStory("story-pay.md", storyStart+body)
		problems(t, err, want)
	}
}

func TestCriteriaWithoutIDsAreNumberedInOrder(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		"1. Given a, then b\n2. It is quick\n   - even at night":                           "AC-1 Given a, then b; AC-2 It is quick",
		"All of:\n\n**Given** a\n**When** b\n**Then** c\n\n---\n\n**Given** d\n**Then** e": "AC-1 Given a; AC-2 Given d",
		"- Given a\n- When b\n- Then c\n- And d\n- When e, then f":                         "AC-1 Given a; AC-2 When e, then f",
		"### One\n- Given a\n- Then b\n### Errors\n#### Two\nIt is refused.":               "AC-1 One; AC-2 Two",
		"| Case | Result |\n|-|-|\n| One | a |\n| Two | b |":                               "AC-1 One; AC-2 Two",
	} {
		criteria, err := ParseStory("story-pay.md", storyStart+body)
		problems(t, err)
		equal(t, titles(criteria), want)
		equal(t, criteria[1].Label(), "pay AC-2: "+criteria[1].Title)
	}
}

const specStart = "# Pay\n## Intent\nWhy.\n## Scope\n### In scope\n- This\n## Rules\n"

func TestRuleForms(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"| # | Rule |\n|-|-|\n| R-1 | One |\n| R2 | Two |",
		"**R1: One**\n- detail\n\n**R2.** Two\n\nR1 wins over R2.",
		"### Rule 1 — One\n- detail\n### Rule 2: Two\n### Worked examples\nSome.",
		"1. R1 One\n2. R2 Two",
		"- One\n  - detail\n- Two\n- TBD",
		"### Rule: One\n- detail\n### Two\n#### Detail",
		"### Desk rules\n1. One\n### Other rules\n1. Two",
		"| Rule | Why |\n|-|-|\n| One | a |\n| Two | b |\n\nSo:\n\n| Days | Fee |\n|-|-|\n| 1 | 2 |",
	} {
		spec, err := ParseSpec(specStart + body)
		problems(t, err)
		equal(t, titles(spec.Rules), "R1 One; R2 Two")
	}
	spec, err := ParseSpec(specStart + "- R1: One\n- R1: Again\n- R2a: Half\n- Bare")
	problems(t, err, "cannot be read", "defined twice", "has no id")
	equal(t, titles(spec.Rules), "R1 One")
}

func TestEveryMissingPartIsNamed(t *testing.T) {
	t.Parallel()
	const hollow = "# Scope, purpose and steps\n## Intent\n<Say why.>\n## Scope\n### In scope\n## Summary\n```\n## Rules\n- a\n```\n"
	_, err := ParseSpec(hollow)
	problems(t, err, "Intent", "Scope", "Behaviour")
	problems(t, CheckSystemSpec(hollow), "Purpose", "Actors", "Boundaries")
	problems(t, CheckSystemSpec("## Purpose\na\n## Actors\nTBD\n## System Boundaries\nc"))
	_, err = ParseStory("story-a.md", hollow)
	problems(t, err, "user story", "acceptance criterion")
	_, err = ParseHandoff(hollow)
	problems(t, err, "Key Decisions", "Files Created", "Open Questions", "Critical Context")
	_, err = ParsePlan(hollow)
	problems(t, err, "Steps")
	_, err = ParseTestSpec(hollow)
	problems(t, err, "no table")
}

func TestHandoffPaths(t *testing.T) {
	t.Parallel()
	h, err := ParseHandoff("**For:** Cass\n\n**Key decisions:** reuse ./a/b.go:12 and/or `money.Cents`, e.g. for $0.25 (T-1.1).\n\n" +
		"**Relevant files**\n- pkg/__init__.py — see [this](docs/x.md#top)\n- `my docs/a b.md`, a/b.go\n- internal/cli\n- app/[id]/page.tsx\n\n" +
		"**Open questions:** None\n\n**Critical context:** https://example.com/a.html explains the Makefile and .gitignore.")
	problems(t, err)
	equal(t, h, Handoff{"Cass", []string{"a/b.go", "pkg/__init__.py", "docs/x.md", "my docs/a b.md", "b.md", "internal/cli", "app/[id]/page.tsx", "Makefile", ".gitignore"}})
}

func TestPlanFiles(t *testing.T) {
	t.Parallel()
	plan, err := ParsePlan("## Summary\nA.\n## Steps\n1. [pkg/__init__.py] CREATE — a\n2. [app/[id]/page.tsx] MODIFY - b\n3. `old one.js` **DELETE** – c\n4. Run the tests\n" +
		"## Files to Create/Modify\n| Action | Path |\n|-|-|\n| Modify | `a.js` (new) |\n| Create | pkg/__init__.py |")
	problems(t, err)
	equal(t, plan.Files, []string{"pkg/__init__.py", "app/[id]/page.tsx", "old one.js", "a.js"})
}

func TestRouting(t *testing.T) {
	t.Parallel()
	technical, reason := Classify("Refactor the CACHE; users and user_id do not count, but a user does.")
	equal(t, technical, true)
	equal(t, reason, "2 technical and 1 user-facing words")
	technical, _ = Classify("cache login")
	equal(t, technical, false)
	equal(t, MentionsBusinessContext("see business_context/a.md"), true)
	equal(t, MentionsBusinessContext("the business context"), false)
}
