package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"murmur8/internal/insights"
)

// projectWithHistory repeats the original's 25 sample entries up to a size.
func projectWithHistory(tb testing.TB, entries int) string {
	tb.Helper()
	sample, err := os.ReadFile("../../e2e/testdata/fixtures/original/claude/pipeline-history.json")
	if err != nil {
		tb.Fatal(err)
	}
	repeated := bytes.Repeat(append(bytes.TrimRight(sample[1:], "]\n"), ','), entries/25)
	root := tb.TempDir()
	err = os.CopyFS(root, fstest.MapFS{
		".blueprint/.gitkeep":           {},
		".claude/pipeline-history.json": {Data: fmt.Appendf(nil, "[%s\n]", repeated[:len(repeated)-1])},
	})
	if err != nil {
		tb.Fatal(err)
	}
	return root
}

func TestInsightsDrawChartsForATerminal(t *testing.T) {
	t.Parallel()
	runs, _, err := insights.Load(projectWithHistory(t, 25))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	report := insightsReport{Bottlenecks: new(insights.FindBottlenecks(runs)), Trends: new(insights.FindTrends(runs))}
	insightsView{out: &out, charts: true}.show(report, len(runs))
	for _, want := range []string{"1m 41s   ███\n", "11m 51s  " + strings.Repeat("█", 20) + "\n", "▃▃▃▃▄▄▂▃▃█▂\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
