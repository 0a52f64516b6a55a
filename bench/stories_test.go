package bench

import (
	"testing"

	"murmur8/internal/history"
	"murmur8/internal/mockmodel"
)

func BenchmarkTenStories(b *testing.B) {
	if !isolated(b, "claude") {
		return
	}
	program, row := build(b), newCostTable(b)
	row("ten stories", implement(b, program, "claude", surcharges(b)), cost{})
	_, _ = history.Load, mockmodel.CLIs
}
