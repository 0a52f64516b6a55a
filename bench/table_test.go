package bench

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
)

var runs = flag.Int("runs", 5, "how many runs a median is taken from")

// newTable returns a function that adds a row. The table is printed when the benchmark ends.
func newTable(b *testing.B, columns ...any) (row func(cells ...any)) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row = func(cells ...any) {
		for _, cell := range cells {
			if number, ok := cell.(float64); ok {
				cell = fmt.Sprintf("%.*f", 3-min(3, max(0, int(math.Log10(number*10)))), number)
			}
			fmt.Fprint(table, cell, "\t")
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table)
	row(columns...)
	b.Cleanup(func() { _ = table.Flush() })
	return row
}

// newCostTable is for runs that call the model.
func newCostTable(b *testing.B) (row func(name string, d delivery, target cost)) {
	add := newTable(b, "", "requests", "input B", "new input B", "output B", "wall s", "modelled s", "modelled $", "$ by marks", "target")
	return func(name string, d delivery, target cost) {
		aim := ""
		if target.seconds > 0 {
			aim = fmt.Sprintf("%g s, $%g", target.seconds, target.dollars)
		}
		add(name, d.Requests, d.Input, d.NewInput, d.Output, d.wall.Seconds(), d.Time(d.wall).Seconds(), d.Price(), d.PriceByMarks(), aim)
	}
}

// medianOf returns the delivery with the median wall time, and the highest peak of memory of them all.
func medianOf(n int, deliver func() delivery) delivery {
	if n > 1 {
		deliver() // warms the caches
	}
	all, peakKB := make([]delivery, n), 0
	for i := range all {
		all[i] = deliver()
		peakKB = max(peakKB, all[i].peakKB)
	}
	slices.SortFunc(all, func(a, b delivery) int { return cmp.Compare(a.wall, b.wall) })
	all[n/2].peakKB = peakKB
	return all[n/2]
}
