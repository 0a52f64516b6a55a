package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"murmur8/internal/agent"
	"murmur8/internal/history"
	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

// BenchmarkTenStories has work that overlaps: the slow baseline with the documents, and Nigel's calls with each other.
// So up to Codey the model really takes its modelled time, and the clock tells what the overlap saves.
func BenchmarkTenStories(b *testing.B) {
	if !isolated(b, "claude") {
		return
	}
	f, row := surcharges(b), newCostTable(b)
	for _, way := range [][2]string{{"in sequence", buildSequential(b)}, {"side by side", build(b)}} {
		model := mockmodel.Start(b, func(req mockmodel.Request) mockmodel.Turn {
			turn := f.Script(req)
			turn.Paced = !strings.Contains(req.Prompt, "\nStages: codey")
			return turn
		})
		d := implementWith(b, way[1], "claude", f, model)
		entries, _, err := history.Load(d.dir)
		if err != nil {
			b.Fatal(err)
		}
		stages := entries[0].Stages
		row(fmt.Sprintf("%s, Nigel in %d s", way[0], (stages["nigel-spec"].DurationMs+stages["nigel-tests"].DurationMs)/1000), d, cost{})
	}
}

// buildSequential builds a program for which no feature is large enough to split.
func buildSequential(b *testing.B) string {
	b.Helper()
	dir, source := b.TempDir(), filepath.Join(testenv.Root(), "internal", "flow", "parallel.go")
	text, err := os.ReadFile(source)
	threshold := regexp.MustCompile(`leastStories += \d+`)
	if !threshold.Match(text) {
		b.Fatalf("%s has no %s (%v)", source, threshold, err)
	}
	if err := workload.Write(dir, []agent.File{
		{Path: "parallel.go", Content: threshold.ReplaceAllString(string(text), "leastStories = 1000")},
		{Path: "overlay.json", Content: fmt.Sprintf(`{"Replace": {%q: %q}}`, source, filepath.Join(dir, "parallel.go"))},
	}); err != nil {
		b.Fatal(err)
	}
	return build(b, "-overlay", filepath.Join(dir, "overlay.json"))
}
