// Package insights draws conclusions from the history of runs.
package insights

import (
	"murmur8/internal/config"
	"murmur8/internal/history"
)

// Strategy returns the retry strategy for a stage's failed attempt (from 1).
func Strategy(cfg config.All, entries []history.Entry, stage string, attempt int, issues []string) string {
	return "retry"
}

// Forecast says in one line what runs have taken and cost.
func Forecast(entries []history.Entry) string { return "" }
