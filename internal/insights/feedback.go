package insights

import (
	"cmp"
	"math"
	"slices"

	"murmur8/internal/config"
)

// EnoughRatings is how many rated runs make the figures worth trusting.
const EnoughRatings = 10

// Feedback says how well the reviewers' ratings foretell a run's outcome.
type Feedback struct {
	Runs          int               `json:"runs"`
	Failures      int               `json:"failures"`
	Calibration   []Calibration     `json:"calibration"`
	Issues        []Issue           `json:"issues"`
	Threshold     Threshold         `json:"threshold"`
	IssueMappings map[string]string `json:"issueMappings"`
}

// Calibration is one reviewer's score from 0 to 1, or why it has none.
type Calibration struct {
	Agent     string   `json:"agent"`
	Ratings   int      `json:"ratings"`
	Score     *float64 `json:"score"`
	Undefined string   `json:"undefined,omitempty"`
}

// Issue is how one issue code relates to failure.
type Issue struct {
	Code            string  `json:"code"`
	Runs            int     `json:"runs"`
	Failures        int     `json:"failures"`
	ShareOfFailures float64 `json:"shareOfFailures"`
	FailureRate     float64 `json:"failureRate"`
	Predictive      bool    `json:"predictive"`
	Strategy        string  `json:"strategy"`
}

// Threshold is the advised minRatingThreshold, and the errors it would have made.
type Threshold struct {
	Current           float64 `json:"current"`
	Recommended       float64 `json:"recommended"`
	UnnecessaryPauses int     `json:"unnecessaryPauses"`
	MissedFailures    int     `json:"missedFailures"`
}

// AnalyseFeedback uses the rated runs that ended by themselves. A run aborted
// at a gate failed because of its rating, so it would flatter the reviewer.
func AnalyseFeedback(runs []Run, cfg config.Feedback) Finding[Feedback] {
	rated := slices.Collect(each(runs, func(r *Run) bool { return r.finished() && r.lowestRating != 0 }))
	if len(rated) < EnoughRatings {
		return tooFew[Feedback]("feedback analysis", len(rated), EnoughRatings, "runs with feedback")
	}
	f := Feedback{Runs: len(rated), IssueMappings: cfg.IssueMappings}
	for _, r := range rated {
		if r.failed() {
			f.Failures++
		}
	}
	for i := range reviewers {
		f.Calibration = append(f.Calibration, calibrate(rated, i))
	}
	f.Issues = correlateIssues(rated, f.Failures, cfg.IssueMappings)
	f.Threshold = recommendThreshold(rated, f.Failures, cfg.MinRatingThreshold)
	return Finding[Feedback]{Result: &f}
}

// calibrate correlates a reviewer's ratings with success (Pearson's r).
func calibrate(rated []*Run, reviewer int) Calibration {
	var n, sum, squares, successes, successSum float64
	for _, r := range rated {
		rating := float64(r.ratings[reviewer])
		if rating == 0 {
			continue
		}
		n, sum, squares = n+1, sum+rating, squares+rating*rating
		if r.succeeded() {
			successes, successSum = successes+1, successSum+rating
		}
	}
	c := Calibration{Agent: reviewers[reviewer], Ratings: int(n)}
	ratingSpread, outcomeSpread := n*squares-sum*sum, successes*(n-successes)
	switch {
	case n == 0:
		c.Undefined = "no ratings"
	case outcomeSpread == 0:
		c.Undefined = "every rated run had the same outcome"
	case ratingSpread == 0:
		c.Undefined = "every rating was the same"
	default:
		correlation := (n*successSum - sum*successes) / math.Sqrt(ratingSpread*outcomeSpread)
		c.Score = new(round(max(correlation, 0), 2))
	}
	return c
}

func correlateIssues(rated []*Run, failures int, mappings map[string]string) []Issue {
	var raised, failed Tally
	for _, r := range rated {
		for _, code := range r.issues {
			raised.add(code, 1)
			if r.failed() {
				failed.add(code, 1)
			}
		}
	}
	issues := []Issue{}
	for _, code := range raised.Names {
		runs, preceded := int(raised.Of[code]), int(failed.Of[code])
		issues = append(issues, Issue{
			Code: code, Runs: runs, Failures: preceded,
			ShareOfFailures: round(percent(preceded, failures), 0),
			FailureRate:     round(percent(preceded, runs), 0),
			Predictive:      preceded > 1 && ratio(preceded, runs) > ratio(failures, len(rated)),
			Strategy:        cmp.Or(mappings[code], plainRetry),
		})
	}
	slices.SortStableFunc(issues, func(a, b Issue) int { return cmp.Compare(b.Failures, a.Failures) })
	return issues
}

// recommendThreshold minimises the share of successes that a gate would have
// stopped plus the share of failures that it would have let through. Among
// equals it takes the nearest to the current one, so that it never advises a
// change for nothing.
func recommendThreshold(rated []*Run, failures int, current float64) Threshold {
	var candidates []Threshold
	for _, threshold := range []float64{current, 1, 2, 3, 4, 5} {
		t := Threshold{Current: current, Recommended: threshold}
		for _, r := range rated {
			if stops := float64(r.lowestRating) < threshold; stops && r.succeeded() {
				t.UnnecessaryPauses++
			} else if !stops && r.failed() {
				t.MissedFailures++
			}
		}
		candidates = append(candidates, t)
	}
	// The two shares over a common denominator, so that ties are exact.
	errors := func(t Threshold) int {
		return t.UnnecessaryPauses*max(failures, 1) + t.MissedFailures*max(len(rated)-failures, 1)
	}
	return slices.MinFunc(candidates, func(a, b Threshold) int {
		return cmp.Or(cmp.Compare(errors(a), errors(b)), cmp.Compare(math.Abs(a.Recommended-current), math.Abs(b.Recommended-current)))
	})
}
