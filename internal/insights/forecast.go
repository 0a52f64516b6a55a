package insights

import (
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/history"
)

// Forecast says in one line how the latest finished runs went, or nothing if
// there are none. It uses medians, so that one stuck run does not skew it.
func Forecast(entries []history.Entry) string {
	const window = 20
	runs := latest(entries, window, (*Run).finished)
	if len(runs) == 0 {
		return ""
	}
	var times, costs []float64
	for r := range each(runs, (*Run).succeeded) {
		if r.totalMs != 0 {
			times = append(times, float64(r.totalMs))
		}
		if r.cost != nil {
			costs = append(costs, *r.cost)
		}
	}
	var typical []string
	if times != nil {
		typical = append(typical, "in about "+history.Duration(int64(median(times))))
	}
	if costs != nil {
		typical = append(typical, "for about "+history.Money(new(median(costs))))
	}
	line := fmt.Sprintf("Recent runs: %d of %d succeeded", count(runs, (*Run).succeeded), len(runs))
	if typical != nil {
		line += ", " + strings.Join(typical, " and ")
	}
	if weak, failures := failuresByStage(runs).topStages(); failures > 1 {
		line += "; most failures were at " + strings.Join(weak, " and ")
	}
	return line + "."
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
