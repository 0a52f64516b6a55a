package insights

import (
	"slices"

	"murmur8/internal/config"
	"murmur8/internal/history"
)

const plainRetry = "retry"

// Strategy returns how to retry a stage after its failed attempt (from 1).
// The reviewer's issues decide first; without any that are mapped, a stage
// that has often failed lately works through its configured strategies.
func Strategy(cfg config.All, entries []history.Entry, stage string, attempt int, issues []string) string {
	var strategies []string
	for _, issue := range issues {
		if s := cfg.Feedback.IssueMappings[issue]; s != "" && !slices.Contains(strategies, s) {
			strategies = append(strategies, s)
		}
	}
	if strategies == nil && failsOften(cfg.Retry, entries, analysedAs(stage)) {
		if strategies = cfg.Retry.Strategies[stage]; strategies == nil {
			strategies = cfg.Retry.Strategies[analysedAs(stage)]
		}
	}
	if len(strategies) == 0 {
		return plainRetry
	}
	return strategies[min(max(attempt, 1), len(strategies))-1]
}

func failsOften(cfg config.Retry, entries []history.Entry, stage string) bool {
	window := latest(entries, cfg.WindowSize, anyRun)
	return ratio(failuresByStage(window).Of[stage], float64(len(window))) > cfg.HighFailureThreshold
}
