package report

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"murmur8/internal/history"
)

func TestBarsFitTheirChart(t *testing.T) {
	stage := rapid.Custom(func(t *rapid.T) history.Stage {
		return history.Stage{DurationMs: rapid.Int64Range(-5, 1e7).Draw(t, "ms"), Cost: rapid.Ptr(rapid.Float64Range(-1, 9), true).Draw(t, "cost")}
	})
	run := rapid.Custom(func(t *rapid.T) *Run {
		return &Run{Entry: history.Entry{
			TotalDurationMs: rapid.Int64Range(-5, 1e8).Draw(t, "ms"), TotalCost: rapid.Ptr(rapid.Float64Range(-1, 20), true).Draw(t, "cost"),
			Stages: rapid.MapOf(rapid.SampledFrom(append(history.StageNames(), "unknown")), stage).Draw(t, "stages"),
		}}
	})
	rapid.Check(t, func(t *rapid.T) {
		r := Report{Runs: rapid.SliceOfN(run, 1, 12).Draw(t, "runs")}
		for _, bar := range append(append(r.Time().Bars, r.Cost().Bars...), r.Runs[0].Timeline()...) {
			for _, part := range bar.Parts {
				if end := part.X + part.Width; part.X < 0 || part.Width < 0 || end > 100.001 || math.IsNaN(end) {
					t.Fatalf("%+v sticks out", bar)
				}
			}
		}
	})
}

func TestDiffsAreSplitAndCut(t *testing.T) {
	patch := "diff --git a/a b/c.go b/a b/c.go\n--- a/a b/c.go\n+++ b/a b/c.go\n@@ -1 +1 @@\n--- a comment\n+diff --git a/x b/x\n" +
		"diff --git a/old b/a/new name\nsimilarity index 100%\nrename from old\nrename to a/new name\n" +
		"diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n" +
		strings.Repeat("diff --git a/big b/big\nnew file mode 100644\n@@ -0,0 +1,999 @@"+strings.Repeat("\n+"+strings.Repeat("é", 600), 999)+"\n", 6)
	var got []string
	for _, file := range splitPatch(strings.TrimSpace(patch)) {
		got = append(got, fmt.Sprintf("%s +%d -%d, %d cut", file.Path, file.Added, file.Removed, file.Omitted))
		if len(file.Lines) > maxFileLines*(maxLineBytes+20) {
			t.Errorf("%s takes %d bytes", file.Path, len(file.Lines))
		}
	}
	want := "a b/c.go +1 -1, 0 cut; a/new name +0 -0, 0 cut; logo.png +0 -0, 0 cut; " + strings.Repeat("big +999 -0, 600 cut; ", 4) + "big +999 -0, 607 cut; big +999 -0, 1000 cut"
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
