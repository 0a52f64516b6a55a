package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"murmur8/internal/mockmodel"
	"murmur8/internal/workload"
)

// checkRefinements refines the workload in a chain: first through Claude Code with a screenshot, then twice by replay.
func checkRefinements(t *testing.T, program string) {
	t.Helper()
	dir, shot := t.TempDir(), filepath.Join(t.TempDir(), "till.png")
	if err := os.WriteFile(shot, mockmodel.Picture(), 0o644); err != nil {
		t.Fatal(err)
	}
	run(t, dir, program, "demo", ".")

	claude, first := route{cli: "claude"}, workload.Refinements()[0]
	typed := "/refine-feature late-fees --yes --agent claude --attach " + shot + " --feedback '" + first.Feedback + "'"
	model := mockmodel.Start(t, mockmodel.Host(typed, mockmodel.Refiner(first)))
	told := string(claude.enter(t, program, dir, typed, model).stdout)
	if !slices.ContainsFunc(model.Requests(), func(req mockmodel.Request) bool { return req.Shows(mockmodel.Picture()) }) {
		t.Error("Alex did not see the screenshot")
	}
	var status struct{ Question struct{ Text string } }
	out := run(t, dir, program, "status", workload.Slug, "--json")
	if err := json.Unmarshal([]byte(out), &status); err != nil || !strings.Contains(told, status.Question.Text) || !strings.Contains(told, "It may start with `$`") {
		t.Fatalf("the user was told:\n%s\nand the status is (%v):\n%s", told, err, out)
	}

	answer := func(text string) string {
		cmd := exec.CommandContext(t.Context(), program, "answer", workload.Slug, text)
		cmd.Dir, cmd.Env = dir, claude.env(t, program, model)
		out, _ := cmd.CombinedOutput() // what it says is checked
		return string(out)
	}
	for i, refinement := range workload.Refinements() {
		if i > 0 {
			waits(t, dir, program, "refine", workload.Slug, "--yes", "--feedback", refinement.Feedback)
		}
		if said := answer("approve") + answer("proceed"); !strings.Contains(said, "Committed as") || strings.Contains(said, "retrying") {
			t.Fatalf("refinement %d:\n%s", i+1, said)
		}
	}
	if requests := model.Requests(); !strings.Contains(requests[len(requests)-1].Prompt, "Stages: codey-implement") {
		t.Error("Claude Code did not play Codey")
	}
	if chain := run(t, dir, program, "history", workload.Slug); !strings.Contains(chain, "\n      └─ ") {
		t.Errorf("the history is not a chain of four:\n%s", chain)
	}
	run(t, dir, "go", "test", "./...")
}
