package cli

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"murmur8/internal/history"
	"murmur8/internal/insights"
	"murmur8/internal/plain"
	"murmur8/internal/tui"
)

// insightsView prints findings as text, with charts for a terminal.
type insightsView struct {
	out    io.Writer
	charts bool
}

func (v insightsView) show(r insightsReport, runs int) {
	if r.Feedback != nil {
		showFinding(v, "Feedback Insights", r.Feedback, v.feedback)
		return
	}
	v.line("Pipeline Insights (based on %s)", countOf(runs, "run"))
	showFinding(v, "\nBOTTLENECK ANALYSIS", r.Bottlenecks, v.bottlenecks)
	showFinding(v, "\nFAILURE PATTERNS", r.Failures, v.failures)
	showFinding(v, "\nANOMALY DETECTION", r.Anomalies, v.anomalies)
	showFinding(v, "\nTREND ANALYSIS", r.Trends, v.trends)
}

func showFinding[T any](v insightsView, heading string, f *insights.Finding[T], show func(*T)) {
	if f == nil {
		return
	}
	v.line("%s", heading)
	if f.Result == nil {
		v.line("%s", f.Message)
	} else {
		show(f.Result)
	}
}

func (v insightsView) bottlenecks(b *insights.Bottlenecks) {
	v.chart(b.Stages, meanText)
	if b.AvgDurationMs == 0 {
		return
	}
	label := "Slowest stage"
	if b.IsBottleneck {
		label = "Bottleneck"
	}
	v.line("%s: %s (%v%% of a successful run)", label, b.BottleneckStage, b.Percentage)
	v.recommend(b.Recommendation)
}

func (v insightsView) failures(f *insights.Failures) {
	v.chart(f.FailuresByStage, func(n float64) string { return countOf(int(n), "failure") })
	high := ""
	if f.IsHighFailureRate {
		high = " (high)"
	}
	v.line("Failure rate: %v%%%s", f.FailureRate, high)
	if f.MostCommonStage != nil {
		v.line("Most common failure stage: %s (%s)", *f.MostCommonStage, countOf(f.FailureCount, "failure"))
	}
	const shown = 10
	repeats := slices.SortedStableFunc(slices.Values(f.RepeatedFeatures), func(a, b insights.Repeat) int { return b.Count - a.Count })
	for _, r := range repeats[:min(len(repeats), shown)] {
		v.line("Failed repeatedly: %s (%d times)", r.Slug, r.Count)
	}
	if len(repeats) > shown {
		v.line("--json lists %d more.", len(repeats)-shown)
	}
	v.recommend(f.Recommendation)
}

func (v insightsView) anomalies(found *insights.Anomalies) {
	for _, a := range found.Anomalies {
		v.line("%s: %s took %s, against a mean of %s (%v standard deviations above)",
			a.Slug, a.Stage, history.Duration(a.Actual), history.Duration(a.Expected), a.Deviation)
	}
	v.recommend(&found.Recommendation)
}

func (v insightsView) trends(t *insights.Trends) {
	rate, time := t.SuccessRate, t.Duration
	tui.Table(v.out, nil, [][]string{
		{"Success rate", rate.Trend, fmt.Sprintf("%v%% to %v%% (%+.1f points)", rate.First, rate.Second, rate.Change), v.sparkline(rate.Series)},
		{"Duration", time.Trend, fmt.Sprintf("%s to %s (%+.1f%%)", meanText(time.First), meanText(time.Second), time.Change), v.sparkline(time.Series)},
	})
	v.recommend(t.Recommendation)
}

func (v insightsView) feedback(f *insights.Feedback) {
	v.line("Based on %d finished runs with feedback, of which %d failed.", f.Runs, f.Failures)
	v.line("\nAGENT CALIBRATION")
	for _, c := range f.Calibration {
		label := strings.ToUpper(c.Agent[:1]) + c.Agent[1:] + " calibration: "
		if c.Score == nil {
			v.line("%sundefined (%s)", label, c.Undefined)
			continue
		}
		basis := countOf(c.Ratings, "rating")
		if c.Ratings < insights.EnoughRatings {
			basis = "only " + basis
		}
		v.line("%s", strings.TrimSpace(fmt.Sprintf("%s%.2f (%s)  %s", label, *c.Score, basis, v.bar(*c.Score))))
	}
	v.line("0 means that ratings say nothing about the outcome, 1 that they foretell it.")

	v.line("\nISSUE CORRELATIONS")
	var rows [][]string
	for _, issue := range f.Issues {
		mark := ""
		if issue.Predictive {
			mark = "predictive"
		}
		rows = append(rows, []string{
			fmt.Sprintf("`%s` preceded %v%% of failures", issue.Code, issue.ShareOfFailures),
			fmt.Sprintf("raised in %s, %d failed", countOf(issue.Runs, "run"), issue.Failures), mark, v.bar(issue.ShareOfFailures / 100),
		})
	}
	if tui.Table(v.out, nil, rows); rows == nil {
		v.line("No reviewer raised an issue.")
	}
	v.threshold(f)
	v.strategies(f)
}

func (v insightsView) threshold(f *insights.Feedback) {
	t := f.Threshold
	v.line("\nRECOMMENDATIONS")
	v.line("Suggested minRatingThreshold: %v (now %v)", t.Recommended, t.Current)
	v.line("It would have paused %d of %s needlessly, and missed %d of %s.",
		t.UnnecessaryPauses, countOf(f.Runs-f.Failures, "successful run"), t.MissedFailures, countOf(f.Failures, "failure"))
	if t.Recommended != t.Current {
		v.line("To use it: murmur8 feedback-config set minRating %v", t.Recommended)
	}
}

// strategies lists the issues that were raised, then the other mapped ones.
func (v insightsView) strategies(f *insights.Feedback) {
	var rows [][]string
	others := maps.Clone(f.IssueMappings)
	for _, issue := range f.Issues {
		if _, mapped := others[issue.Code]; !mapped {
			issue.Strategy += " (no mapping)"
		}
		rows = append(rows, []string{issue.Code, issue.Strategy})
		delete(others, issue.Code)
	}
	for _, code := range slices.Sorted(maps.Keys(others)) {
		rows = append(rows, []string{code, others[code]})
	}
	v.line("\nRETRY STRATEGIES")
	tui.Table(v.out, []string{"ISSUE", "STRATEGY"}, rows)
}

func (v insightsView) line(format string, args ...any) {
	fmt.Fprintln(v.out, plain.Clean(fmt.Sprintf(format, args...)))
}

func (v insightsView) recommend(advice *string) {
	if advice != nil {
		v.line("Recommendation: %s", *advice)
	}
}

func (v insightsView) chart(t insights.Tally, text func(float64) string) {
	largest := 1.0
	for _, n := range t.Of {
		largest = max(largest, n)
	}
	var rows [][]string
	for _, name := range t.Names {
		rows = append(rows, []string{name, text(t.Of[name]), v.bar(t.Of[name] / largest)})
	}
	tui.Table(v.out, nil, rows)
}

// bar draws a share from 0 to 1. Anything above 0 is visible.
func (v insightsView) bar(share float64) string {
	const width = 20
	if !v.charts {
		return ""
	}
	return strings.Repeat("█", int(math.Ceil(share*width)))
}

// sparkline draws values that are not negative, on a scale from 0.
func (v insightsView) sparkline(values []float64) string {
	if !v.charts {
		return ""
	}
	levels, largest := []rune("▁▂▃▄▅▆▇█"), max(slices.Max(values), 1)
	var line []rune
	for _, value := range values {
		line = append(line, levels[int(math.Round(value/largest*float64(len(levels)-1)))])
	}
	return string(line)
}
