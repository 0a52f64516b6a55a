package blueprint

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func testIDs(m Mapping) string {
	var ids []string
	for _, r := range m.Tests {
		ids = append(ids, r.TestID)
	}
	return strings.Join(ids, " ")
}

const (
	withStory = "| Story | AC | Test ID | Scenario |\n|-|-|-|-|\n"
	noStory   = "| AC | Test IDs | Scenario |\n|-|-|-|\n"
)

var twoStories = []Criterion{{Story: "pay", ID: "AC-1"}, {Story: "pay", ID: "AC-2"}, {Story: "pay-online", ID: "AC-1"}}

func TestMap(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		withStory + "| story-pay.md | AC1 | T-1 | a |\n| | AC-02 | T-2 | b |\n| Pay Online | 1 | T-PII-1.1 | c |":                               "T-1/T-2/T-PII-1.1",
		noStory + "| pay AC-1, AC-2 | T-1 | a |\n| AC-1 (pay-online) | RF-IN-1, RF-IN-2 | b |\n| edge | T-9 | c |":                              "T-1/T-1/RF-IN-1 RF-IN-2",
		noStory + "| pay/AC-1; pay-online/AC-1 | T-1.1 to T-1.3 | a |\n| AC-2 | manual | b |":                                                   "T-1.1 T-1.2 T-1.3/manual/T-1.1 T-1.2 T-1.3",
		"## Story 2: Pay online\n### Errors\n" + noStory + "| AC-1 | T-2 | a |\n## Desk (story-pay.md)\n" + noStory + "| AC-1–AC-2 | T-1 | b |": "T-1/T-1/T-2",
		"## Tests\n" + noStory + "| AC-2 | T-1 | the id is unique |":                                                                            "/T-1/",
		withStory + "| pay | AC-1 | T-1 | a |\n## Trace\n| Acceptance Criterion | Test IDs | Notes |\n|-|-|-|\n| AC-1 | T-1 | x |":              "T-1//",
	} {
		rows, err := ParseTestSpec(text)
		problems(t, err)
		mappings, err := Map(twoStories, rows)
		problems(t, err)
		equal(t, testIDs(mappings[0])+"/"+testIDs(mappings[1])+"/"+testIDs(mappings[2]), want)
	}
}

func TestUnclearRowsAreErrors(t *testing.T) {
	t.Parallel()
	rows, err := ParseTestSpec(withStory + "| other | AC-1 | T-1 | a |\n| pay-online | AC-2 | T-2 | b |\n| pay | R1 | T-3 | c |")
	problems(t, err)
	_, err = Map(twoStories, rows)
	problems(t, err, "one of pay, pay-online", "pay-online AC-2, which does not exist", "R1, which does not exist")

	_, err = ParseTestSpec(noStory + "| AC-1 | T-1 | a |\n| AC-2 | T-1 | b |\n| AC-2 | see above | c |\n| AC-1.2 | T-3 | d |")
	problems(t, err, "T-1 is the id of two tests", "no test id", "AC-1.2, which is not")
}

func TestGuards(t *testing.T) {
	t.Parallel()
	rows, err := ParseTestSpec("| Rule | Test ID | Scenario | Kind |\n|-|-|-|-|\n" +
		"| R1 | T-1 | a | **Guard** |\n| R-2 | T-2 | GUARD: b | |\n| Rule 3 | T-3 | c (guard) | |\n| R3, R4 | T-4 | Guard against overflow | |")
	problems(t, err)
	equal(t, rows, []Row{
		{"", []string{"R1"}, "T-1", "a", true, ""},
		{"", []string{"R2"}, "T-2", "GUARD: b", true, ""},
		{"", []string{"R3"}, "T-3", "c (guard)", true, ""},
		{"", []string{"R3", "R4"}, "T-4", "Guard against overflow", false, ""},
	})
}

func TestMentionsID(t *testing.T) {
	t.Parallel()
	for want, names := range map[bool][]string{
		true: {
			"T-1.1 x", "TestT1_1_x", "TestT1_1NoFee", "test_t1_1_x", "test_T_1_1[2]", "TestT1_1/3_days", "T-1.1 3 days late",
			"TestT1_1_3Days", "test_t1_1_3_days", "tests::t1_1_x", "T-1.10 and T-1.1.",
		},
		false: {"T-1.10", "T-11.1", "T-1.1.2", "TestT1_1_2", "TestT11", "UT-1.1", "test_1_1", "start1_1", "T-1.1a", "T-1 1 day", "TestT1/1", "T-1.", ""},
	} {
		for _, name := range names {
			if MentionsID(name, "T-1.1") != want {
				t.Errorf("%q: want %v", name, want)
			}
		}
	}
	equal(t, MentionsID("TestTPII1_1", "T-PII-1.1"), true)
	equal(t, MentionsID("test_rf_in_1_x", "RF-IN-1"), true)
	equal(t, MentionsID("T-1 x", "T1"), true)
}

func TestANameMentionsOnlyItsOwnID(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.SliceOfN(rapid.SampledFrom([]int{1, 10, 11}), 4, 4).Draw(t, "numbers")
		form := rapid.SampledFrom([]string{"T-%d.%d pays", "TestT%d_%dPays", "test_t%d_%d[1]"}).Draw(t, "form")
		equal(t, MentionsID(fmt.Sprintf(form, n[0], n[1]), fmt.Sprintf("T-%d.%d", n[2], n[3])), n[0] == n[2] && n[1] == n[3])
	})
}

func BenchmarkMentionsID(b *testing.B) {
	for b.Loop() {
		MentionsID("TestT2_14_TheRefusalGivesTheBalance/at_the_limit", "T-2.1")
	}
}
