package insights

import (
	"fmt"
	"math"
	"slices"

	"murmur8/internal/statefile"
)

// Finding is an analysis's result, or a message about why there is none.
type Finding[T any] struct {
	Result  *T
	Message string
	flag    string // the JSON key that tells scripts which case it is
}

// MarshalJSON writes the result, or the flag and the message.
func (f Finding[T]) MarshalJSON() ([]byte, error) {
	if f.Result != nil {
		return statefile.Marshal(f.Result)
	}
	message, err := statefile.Marshal(f.Message)
	return fmt.Appendf(nil, `{%q:true,"message":%s}`, f.flag, message), err
}

func tooFew[T any](analysis string, have, need int, what string) Finding[T] {
	return Finding[T]{flag: "insufficientData", Message: fmt.Sprintf("Insufficient data for %s. %d/%d %s available.", analysis, have, need, what)}
}

// Bottlenecks says where successful runs spend their time.
type Bottlenecks struct {
	Stages          Tally   `json:"stages"`
	BottleneckStage string  `json:"bottleneckStage"`
	AvgDurationMs   float64 `json:"avgDurationMs"`
	Percentage      float64 `json:"percentage"`
	IsBottleneck    bool    `json:"isBottleneck"`
	Recommendation  *string `json:"recommendation"`
}

// FindBottlenecks compares the stages' mean durations.
func FindBottlenecks(runs []Run) Finding[Bottlenecks] {
	const needed, bottleneckShare, adviceShare = 3, 35, 40
	timed := func(r *Run) bool { return r.succeeded() && r.hasStages }
	if n := count(runs, timed); n < needed {
		return tooFew[Bottlenecks]("bottleneck analysis", n, needed, "successful runs with stages")
	}
	b := Bottlenecks{BottleneckStage: stages[0]}
	var sum float64
	for i, stage := range stages {
		mean := meanMs(runs, timed, stageMs(i))
		b.Stages.add(stage, mean)
		sum += mean
		if mean > b.AvgDurationMs {
			b.BottleneckStage, b.AvgDurationMs = stage, mean
		}
	}
	share := percent(b.AvgDurationMs, sum)
	b.Percentage, b.IsBottleneck = round(share, 1), share > bottleneckShare
	if share > adviceShare {
		b.Recommendation = new(fmt.Sprintf("Most time goes to %s: try smaller features, or a faster model for it (murmur8 agent-config).", b.BottleneckStage))
	}
	return Finding[Bottlenecks]{Result: &b}
}

// Failures says where, and for which features, runs fail.
type Failures struct {
	FailuresByStage   Tally    `json:"failuresByStage"`
	MostCommonStage   *string  `json:"mostCommonStage"`
	FailureCount      int      `json:"failureCount"`
	RepeatedFeatures  []Repeat `json:"repeatedFeatures"`
	FailureRate       float64  `json:"failureRate"`
	IsHighFailureRate bool     `json:"isHighFailureRate"`
	Recommendation    *string  `json:"recommendation"`
}

// Repeat is a feature that failed more than once.
type Repeat struct {
	Slug  string `json:"slug"`
	Count int    `json:"count"`
}

// FindFailures looks for patterns among the failed runs.
func FindFailures(runs []Run) Finding[Failures] {
	const highRate, adviceRate = 15, 20
	failed := count(runs, (*Run).failed)
	if failed == 0 {
		return Finding[Failures]{flag: "noFailures", Message: "No failures on record."}
	}
	rate := percent(failed, len(runs))
	f := Failures{FailuresByStage: failuresByStage(runs), RepeatedFeatures: []Repeat{}, FailureRate: round(rate, 1), IsHighFailureRate: rate > highRate}
	advice := "Many runs fail: see why with murmur8 history <slug>."
	if worst, n := f.FailuresByStage.topStages(); n > 0 {
		f.MostCommonStage, f.FailureCount = &worst[0], int(n)
		advice = fmt.Sprintf("Many runs fail: start with those that stopped at %s (murmur8 history <slug>).", worst[0])
	}
	if rate > adviceRate {
		f.Recommendation = &advice
	}
	var bySlug Tally
	for r := range each(runs, (*Run).failed) {
		bySlug.add(r.slug, 1)
	}
	for _, slug := range bySlug.Names {
		if n := int(bySlug.Of[slug]); n > 1 {
			f.RepeatedFeatures = append(f.RepeatedFeatures, Repeat{slug, n})
		}
	}
	return Finding[Failures]{Result: &f}
}

// Anomalies lists recent stages that took unusually long.
type Anomalies struct {
	Anomalies      []Anomaly `json:"anomalies"`
	Recommendation string    `json:"recommendation"`
}

// Anomaly is one such stage. Deviation is in standard deviations.
type Anomaly struct {
	Slug      string  `json:"slug"`
	Stage     string  `json:"stage"`
	Actual    int64   `json:"actual"`
	Expected  int64   `json:"expected"`
	Deviation float64 `json:"deviation"`
}

// FindAnomalies compares the latest runs with all of them.
func FindAnomalies(runs []Run) Finding[Anomalies] {
	const needed, recent, deviations = 3, 10, 2
	timed := slices.Collect(each(runs, func(r *Run) bool { return r.hasStages }))
	if len(timed) < needed {
		return tooFew[Anomalies]("anomaly detection", len(timed), needed, "runs with stages")
	}
	var found []Anomaly
	for i, stage := range stages {
		mean := meanMs(runs, anyRun, stageMs(i))
		var squares, n float64
		for _, r := range timed {
			if ms := float64(r.stageMs[i]); ms != 0 {
				squares, n = squares+(ms-mean)*(ms-mean), n+1
			}
		}
		spread := math.Sqrt(ratio(squares, n))
		for _, r := range timed[max(0, len(timed)-recent):] {
			if ms := float64(r.stageMs[i]); spread > 0 && ms > mean+deviations*spread {
				found = append(found, Anomaly{r.slug, stage, r.stageMs[i], int64(round(mean, 0)), round((ms-mean)/spread, 1)})
			}
		}
	}
	if found == nil {
		return Finding[Anomalies]{flag: "noAnomalies", Message: "No anomalies: no recent stage took unusually long."}
	}
	return Finding[Anomalies]{Result: &Anomalies{found, "Check these runs for retries, a slow suite or an oversized feature (murmur8 history <slug>)."}}
}

// Trends compares the older half of the runs with the newer half.
type Trends struct {
	SuccessRate    Trend   `json:"successRate"`
	Duration       Trend   `json:"duration"`
	Recommendation *string `json:"recommendation"`
}

// Trend is how one measure moved. Series is its course, for a chart.
type Trend struct {
	Trend  string    `json:"trend"`
	Change float64   `json:"change"`
	First  float64   `json:"first"`
	Second float64   `json:"second"`
	Series []float64 `json:"-"`
}

// FindTrends says whether success and speed are getting better or worse.
func FindTrends(runs []Run) Finding[Trends] {
	const needed = 6
	if len(runs) < needed {
		return tooFew[Trends]("trend analysis", len(runs), needed, "runs")
	}
	successRate := func(part []Run) float64 { return percent(count(part, (*Run).succeeded), len(part)) }
	duration := func(part []Run) float64 { return meanMs(part, anyRun, totalMs) }
	points := min(len(runs)/2, 20)

	rates, times := series(runs, 2, successRate), series(runs, 2, duration)
	gain, slowdown := rates[1]-rates[0], percent(times[1]-times[0], times[0])
	t := Trends{
		SuccessRate: Trend{direction(gain), round(gain, 1), round(rates[0], 1), round(rates[1], 1), series(runs, points, successRate)},
		Duration:    Trend{direction(-slowdown), round(slowdown, 1), round(times[0], 0), round(times[1], 0), series(runs, points, duration)},
	}
	if t.SuccessRate.Trend == "degrading" || t.Duration.Trend == "degrading" {
		t.Recommendation = new("Newer runs do worse: look at what changed in the specs, the model or the test suite.")
	}
	return Finding[Trends]{Result: &t}
}

// series measures the runs in equal parts, oldest first.
func series(runs []Run, parts int, measure func([]Run) float64) []float64 {
	values := make([]float64, parts)
	for i := range values {
		values[i] = measure(runs[i*len(runs)/parts : (i+1)*len(runs)/parts])
	}
	return values
}

func direction(gain float64) string {
	const stableWithin = 10
	switch {
	case gain > stableWithin:
		return "improving"
	case gain < -stableWithin:
		return "degrading"
	}
	return "stable"
}
