package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
)

// A Refinement is a recorded change to the feature: the user's feedback, and each persona's edits.
type Refinement struct {
	Feedback                           string
	summary, storyChanges, testChanges string
	edits                              []edit
}

type edit struct{ stage, path, old, new string }

// Refinements returns three, in order: one rewords a criterion, one adds a
// criterion, and one asks for what the code does already.
func Refinements() []Refinement {
	feature := blueprint.Feature{Slug: Slug}
	paying, charging := feature.Dir()+"/story-see-and-pay.md", feature.Dir()+"/story-charge-late-fee.md"
	return []Refinement{{
		Feedback:     "Volunteers keep typing $3.50 with the dollar sign, and it is refused. Accept it.",
		summary:      "Accept a dollar sign in payments",
		storyChanges: "story-see-and-pay.md: AC-4, as an amount may start with a dollar sign",
		testChanges:  "T-2.4: modified, as $3 is now an amount",
		edits: []edit{
			{"alex", feature.Spec(), "and no sign or symbol", "and no sign. It may start with `$`"},
			{"cass", paying, "`3`, `3.5` and `0.05` are read", "`$3`, `3.5` and `0.05` are read"},
			{"nigel-tests", "internal/money/money_test.go", `"1.-5", "$3", `, `"1.-5", "$$3", `},
			{"nigel-tests", "internal/money/money_test.go", `{"3", 300, "$3.00"},`, `{"3", 300, "$3.00"},` + "\n\t\t" + `{"$3", 300, "$3.00"},`},
			{"codey-implement", "internal/money/money.go", "`^(", "`^\\$?("},
		},
	}, {
		Feedback:     `"Owes $0.00" sounds odd when it is read out. Say "owes nothing".`,
		summary:      "Say when a member owes nothing",
		storyChanges: "story-see-and-pay.md: a new AC-5, for a member who owes nothing",
		testChanges:  "T-2.5: added, for AC-5",
		edits: []edit{
			{"alex", feature.Spec(), "Looking charges nothing.", "Looking charges nothing. A balance of zero is shown as `nothing`."},
			{"cass", paying, "\n## Out of scope", "\n### AC-5: Owing nothing is said in words\n- **Given** I am Ines Okafor and have no fees\n" +
				"- **When** the volunteer runs `shelf fees m1`\n- **Then** the reply is `Ines Okafor owes nothing`\n\n## Out of scope"},
			{"nigel-tests", feature.TestSpec(), "| borrowing-block | AC-1 |", "| see-and-pay | AC-5 | T-2.5 | A clear member owes nothing |\n| borrowing-block | AC-1 |"},
			{"nigel-tests", "internal/cli/late_fees_test.go", "func TestT3_3_", "func TestT2_5_OwingNothing(t *testing.T) {\n" +
				"\twantText(t, newDesk(t).must(0, \"fees\", \"m1\"), \"Ines Okafor owes nothing\\n\")\n}\n\nfunc TestT3_3_"},
			{"codey-implement", "internal/cli/cli.go", "member.Name, member.Balance)}\n",
				"member.Name, member.Balance)}\n\tif member.Balance == 0 {\n\t\tlines[0] = member.Name + \" owes nothing\"\n\t}\n"},
		},
	}, {
		Feedback:     "Make sure that a book which comes back early never earns a credit.",
		summary:      "State that an early return costs nothing",
		storyChanges: "story-charge-late-fee.md: AC-1 now covers early returns",
		testChanges:  "T-1.1: modified, to start before the due date",
		edits: []edit{
			{"alex", feature.Spec(), "A book up to 3 days late costs nothing", "A book that is early, or up to 3 days late, costs nothing"},
			{"cass", charging, "a book that is 0 to 3 days late", "a book that is early, or up to 3 days late"},
			{"nigel-tests", "internal/fees/fees_test.go", "days := 0;", "days := -5;"},
		},
	}}
}

// Apply returns the files that a stage changes, by path. read gives a file as the agent can see it.
func (r Refinement) Apply(stage string, read func(path string) string) map[string]string {
	feature, files := blueprint.Feature{Slug: Slug}, map[string]string{}
	for _, e := range r.edits {
		if e.stage != stage {
			continue
		}
		if files[e.path] == "" {
			files[e.path] = read(e.path)
		}
		files[e.path] = strings.Replace(files[e.path], e.old, e.new, 1)
	}
	switch stage {
	case "alex":
		before := blueprint.SplitDraft(read(feature.Spec())).Sections
		changed := slices.DeleteFunc(blueprint.SplitDraft(files[feature.Spec()]).Sections, func(s blueprint.Section) bool { return slices.Contains(before, s) })
		files[feature.Spec()] = blueprint.Draft{Sections: changed}.String()
		files[feature.StoryChanges()] = "# Story changes\n\n- " + r.storyChanges + "\n"
	case "nigel-tests":
		files[feature.TestChanges()] = "# Test changes\n\n- " + r.testChanges + "\n"
	}
	return files
}

// Reply is the whole reply of a stage.
func (r Refinement) Reply(stage string, read func(path string) string) string {
	reply := `FEEDBACK: {"rating":5,"issues":[],"rec":"proceed"}` + "\n"
	if stage == "alex" {
		reply = "SUMMARY: " + r.summary + "\n"
	}
	for path, content := range r.Apply(stage, read) {
		reply += Blocks([]agent.File{{Path: path, Content: cmp.Or(r.asEdits(stage, path, read), content)}})
	}
	return reply
}

// asEdits is a stage's changes to one file in the form that the prompts ask for. Alex is asked for sections instead.
func (r Refinement) asEdits(stage, path string, read func(path string) string) (block string) {
	for _, e := range r.edits {
		if e.stage == stage && e.path == path && stage != "alex" {
			lines := regexp.MustCompile(`.*` + regexp.QuoteMeta(strings.TrimSuffix(e.old, "\n")) + `.*\n`).FindString(read(path))
			block += "<murmur8-old>\n" + lines + "<murmur8-new>\n" + strings.Replace(lines, e.old, e.new, 1)
		}
	}
	return block
}

// Pending returns the first refinement that a stage has yet to make.
func Pending(stage string, read func(path string) string) (Refinement, bool) {
	for _, r := range Refinements() {
		if slices.ContainsFunc(r.edits, func(e edit) bool { return e.stage == stage && !strings.Contains(read(e.path), e.new) }) {
			return r, true
		}
	}
	return Refinement{}, false
}
