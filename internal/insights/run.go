// Package insights draws conclusions from the history of runs.
package insights

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"murmur8/internal/history"
)

// stages are the analysed stages, in the order that breaks ties.
var stages = [...]string{"alex", "cass", "nigel", "codey-plan", "codey-implement"}

// reviewers are the personas that rate the one before them.
var reviewers = [...]string{"cass", "nigel", "codey"}

// Run is what the analyses need of one history entry.
type Run struct {
	slug, status, failedStage string
	abortedAtGate, hasStages  bool
	totalMs                   int64
	cost                      *float64
	stageMs                   [len(stages)]int64 // 0 is unknown
	stageCost                 [len(stages)]float64
	ratings                   [len(reviewers)]int8 // 0 is none
	lowestRating              int8
	issues                    []string
}

// Load reads a project's runs. A batch is not one: its features are.
func Load(root string) (runs []Run, skipped []error, err error) {
	return history.Collect(root, func(s *history.Stored) (Run, bool) {
		return newRun(&s.Entry, s.EachStage), !s.IsBatch()
	})
}

// latest returns the last n of the entries' runs that keep accepts.
func latest(entries []history.Entry, n int, keep func(*Run) bool) (runs []Run) {
	for i := len(entries) - 1; i >= 0 && len(runs) < n; i-- {
		e := &entries[i]
		if r := newRun(e, maps.All(e.Stages)); !e.IsBatch() && keep(&r) {
			runs = append(runs, r)
		}
	}
	slices.Reverse(runs)
	return runs
}

func newRun(e *history.Entry, each iter.Seq2[string, history.Stage]) Run {
	r := Run{slug: e.Slug, status: e.Status, totalMs: e.TotalDurationMs, cost: e.TotalCost, abortedAtGate: e.Reason == "quality_gate_abort"}
	if r.failed() {
		r.failedStage = analysedAs(e.FailedStage)
	}
	for name, stage := range each {
		r.hasStages = true
		if i := slices.Index(stages[:], analysedAs(name)); i >= 0 {
			r.stageMs[i] += stage.DurationMs
			if stage.Cost != nil {
				r.stageCost[i] += *stage.Cost
			}
		}
		if stage.Feedback != nil {
			r.addFeedback(name, *stage.Feedback)
		}
	}
	for _, reviewer := range reviewers {
		if f, ok := e.Reviews[reviewer]; ok {
			r.addFeedback(reviewer, f)
		}
	}
	return r
}

func (r *Run) addFeedback(stage string, f history.Feedback) {
	rating := int8(f.Rating)
	persona, _, _ := strings.Cut(stage, "-")
	if i := slices.Index(reviewers[:], persona); i >= 0 {
		if r.ratings[i] != 0 {
			return // the same review, kept in two places
		}
		r.ratings[i] = rating
	}
	if r.lowestRating == 0 || rating < r.lowestRating {
		r.lowestRating = rating
	}
	for _, issue := range f.Issues {
		if !slices.Contains(r.issues, issue) {
			r.issues = append(r.issues, issue)
		}
	}
}

func (r *Run) succeeded() bool { return r.status == "success" }
func (r *Run) failed() bool    { return r.status == "failed" }

// finished is true of runs that show whether the pipeline would have worked.
func (r *Run) finished() bool { return r.succeeded() || r.failed() && !r.abortedAtGate }

// analysedAs joins Nigel's two stages, which older runs recorded as one.
func analysedAs(stage string) string {
	if stage == "nigel-spec" || stage == "nigel-tests" {
		return "nigel"
	}
	return stage
}

// each yields the runs that keep accepts, without copying them.
func each(runs []Run, keep func(*Run) bool) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		for i := range runs {
			if keep(&runs[i]) && !yield(&runs[i]) {
				return
			}
		}
	}
}

func anyRun(*Run) bool { return true }

func count(runs []Run, keep func(*Run) bool) (n int) {
	for range each(runs, keep) {
		n++
	}
	return n
}

// meanMs averages the known durations of the runs that keep accepts.
func meanMs(runs []Run, keep func(*Run) bool, ms func(*Run) int64) float64 {
	var sum, n float64
	for r := range each(runs, keep) {
		if d := ms(r); d != 0 {
			sum, n = sum+float64(d), n+1
		}
	}
	return ratio(sum, n)
}

func totalMs(r *Run) int64 { return r.totalMs }

func stageMs(stage int) func(*Run) int64 {
	return func(r *Run) int64 { return r.stageMs[stage] }
}

// ratio is 0 when there is nothing to divide by.
func ratio[N int | float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func percent[N int | float64](part, whole N) float64 { return ratio(100*part, whole) }

// round sends halves up, negative ones too, as the original's figures do.
func round(x float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Floor(x*scale+0.5) / scale
}
