package insights

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"murmur8/internal/config"
	"murmur8/internal/history"
)

const original = "../../e2e/testdata/fixtures/original/"

func runsOf(entries []history.Entry) []Run { return latest(entries, len(entries), anyRun) }

// Given the original's blind spots (it sees batches as runs, and does not know
// Nigel's two stages), every figure equals the original's.
func TestFiguresMatchTheOriginal(t *testing.T) {
	t.Parallel()
	data, _ := os.ReadFile(original + "claude/pipeline-history.json")
	expected, _ := os.ReadFile(original + "expected/insights.json")
	blind := strings.NewReplacer(`"nigel-`, `"unseen-`, `"murmuration"`, `""`)
	var entries []history.Entry
	if err := json.Unmarshal([]byte(blind.Replace(string(data))), &entries); err != nil {
		t.Fatal(err)
	}
	runs := runsOf(entries)
	for name, finding := range map[string]any{
		"bottlenecks": FindBottlenecks(runs), "failures": FindFailures(runs), "anomalies": FindAnomalies(runs), "trends": FindTrends(runs),
	} {
		raw, _ := json.Marshal(finding)
		got, _, _ := strings.Cut(string(raw), `"recommendation"`)
		want, _, _ := strings.Cut(blind.Replace(gjson.GetBytes(expected, name+"|@ugly").Raw), `"recommendation"`)
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func rated(status string, rating int, issues ...string) history.Entry {
	return history.Entry{Status: status, Stages: history.Stages{"cass": {Feedback: &history.Feedback{Rating: rating, Issues: issues}}}}
}

func times(n int, e history.Entry) []history.Entry { return slices.Repeat([]history.Entry{e}, n) }

func TestCalibration(t *testing.T) {
	t.Parallel()
	aborted := rated("failed", 1)
	aborted.Reason = "quality_gate_abort"
	for name, c := range map[string]struct {
		entries   [][]history.Entry
		want      Calibration
		threshold float64
	}{
		"perfect":      {[][]history.Entry{times(5, rated("success", 5)), times(5, rated("failed", 3))}, Calibration{"cass", 10, new(1.0), ""}, 4},
		"contrary":     {[][]history.Entry{times(5, rated("success", 1)), times(5, rated("failed", 5))}, Calibration{"cass", 10, new(0.0), ""}, 1},
		"one rating":   {[][]history.Entry{times(5, rated("success", 4)), times(5, rated("failed", 4))}, Calibration{"cass", 10, nil, "every rating was the same"}, 3},
		"only aborted": {[][]history.Entry{times(10, rated("success", 4)), times(5, aborted), {rated("paused", 2)}}, Calibration{"cass", 10, nil, "every rated run had the same outcome"}, 3},
	} {
		got := AnalyseFeedback(runsOf(slices.Concat(c.entries...)), config.Feedback{MinRatingThreshold: 3}).Result
		if !reflect.DeepEqual(got.Calibration[0], c.want) || got.Threshold.Recommended != c.threshold {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestStrategy(t *testing.T) {
	t.Parallel()
	cfg, err := config.Load(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	failed, fine := history.Entry{Status: "failed", FailedStage: "nigel-spec"}, history.Entry{Status: "success"}
	often := slices.Concat(times(7, fine), times(3, failed), times(9, history.Entry{Mode: "murmuration"}))
	issues := []string{"over-mocked", "unclear-scope", "too-complex", "missing-edge-cases"}
	for i, c := range []struct {
		entries []history.Entry
		stage   string
		attempt int
		issues  []string
		want    string
	}{
		{nil, "alex", 1, nil, "retry"},
		{often, "nigel-tests", 1, issues, "simplify-prompt"},
		{nil, "cass", 2, issues, "add-context"},
		{nil, "cass", 9, issues, "add-context"},
		{often, "nigel-tests", 1, issues[:1], "simplify-tests"},
		{often, "nigel-spec", 3, nil, "add-context"},
		{often, "cass", 1, nil, "retry"},
		{slices.Concat(often, times(8, fine)), "nigel-tests", 1, nil, "retry"}, // 2 in 10 is not above 0.2
	} {
		if got := Strategy(cfg, c.entries, c.stage, c.attempt, c.issues); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestForecast(t *testing.T) {
	t.Parallel()
	usual := history.Entry{Status: "success", TotalDurationMs: 90_000, TotalCost: new(0.25)}
	stuck := history.Entry{Status: "success", TotalDurationMs: 9e6}
	failed := history.Entry{Status: "failed", FailedStage: "nigel-tests"}
	for want, entries := range map[string][]history.Entry{
		"":                               {{Status: "paused"}, {Status: "success", Mode: "murmuration"}},
		"Recent runs: 0 of 1 succeeded.": {failed},
		"Recent runs: 3 of 5 succeeded, in about 1m 30s and for about $0.250; most failures were at nigel.": {usual, failed, stuck, usual, failed},
	} {
		if got := Forecast(entries); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// JSON has no NaN or infinity, so encoding finds any division by zero.
func TestAnyHistoryGivesFiniteFigures(t *testing.T) {
	t.Parallel()
	entry := rapid.Custom(func(t *rapid.T) history.Entry {
		e := rated(rapid.SampledFrom([]string{"success", "failed", "paused"}).Draw(t, "status"), rapid.IntRange(0, 5).Draw(t, "rating"), "x")
		e.TotalDurationMs = rapid.Int64Range(0, 2).Draw(t, "ms")
		e.FailedStage = rapid.SampledFrom(append(history.StageNames(), "", `"`)).Draw(t, "stage")
		e.Stages[e.FailedStage] = history.Stage{DurationMs: e.TotalDurationMs}
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		runs := runsOf(rapid.SliceOfN(entry, rapid.IntRange(0, 30).Draw(t, "least"), 40).Draw(t, "entries"))
		all := []any{Summarise(runs), FindBottlenecks(runs), FindFailures(runs), FindAnomalies(runs), FindTrends(runs), AnalyseFeedback(runs, config.Feedback{})}
		if _, err := json.Marshal(all); err != nil {
			t.Fatal(err)
		}
	})
}
