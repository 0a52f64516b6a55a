package bench

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"murmur8/internal/mockmodel"
)

const (
	runs         = 5
	helpRuns     = 51
	targetPeakMB = 50
	targetHelpMs = 15
)

func BenchmarkImplement(b *testing.B) {
	if !isolated(b, "claude") {
		return
	}
	program := build(b)
	median := medianOf(func() delivery { return deliverThrough(b, program, "claude") })

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tthis build\tof the original\tof the target")
	// row prints a figure, and its share of each of the others that is not 0.
	row := func(name, format string, got float64, others ...float64) {
		fmt.Fprintf(table, "%s\t"+format, name, got)
		for _, other := range others {
			fmt.Fprint(table, "\t")
			if other != 0 {
				fmt.Fprintf(table, "%.0f%% of "+format, 100*got/other, other)
			}
		}
		fmt.Fprintln(table)
	}
	row("requests", "%.0f", float64(median.Requests), original.requests, target.requests)
	row("input", "%.0f B", float64(median.Input), 5_203_766, 0)
	row("new input", "%.0f B", float64(median.NewInput), 464_466, 0)
	row("output", "%.0f B", float64(median.Output), 64_767, 0)
	row(fmt.Sprintf("wall, median of %d", runs), "%.1f s", median.wall.Seconds(), 4.5, 0)
	row("modelled time", "%.0f s", median.Time(median.wall).Seconds(), original.seconds, target.seconds)
	row("modelled price", "$%.3f", median.Price(), original.dollars, target.dollars)
	row("engine's peak memory", "%.1f MB", float64(median.peakKB)/1024, 0, targetPeakMB)
	row(fmt.Sprintf("--help, median of %d", helpRuns), "%.1f ms", helpTime(b, program).Seconds()*1000, 0, targetHelpMs)
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(median.wall), "ns/op")
}

func BenchmarkEachCLI(b *testing.B) {
	if !isolated(b, mockmodel.CLIs()...) {
		return
	}
	program := build(b)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, columns)
	for _, cli := range mockmodel.CLIs() {
		deliverThrough(b, program, cli) // warms the caches
		fmt.Fprintln(table, deliverThrough(b, program, cli).row(cli))
	}
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkSlashCommand(b *testing.B) {
	if !isolated(b, "claude", "copilot") {
		return
	}
	program := build(b)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, columns+"\ttarget s\ttarget $")
	for _, r := range routes() {
		if r.isLocked {
			continue // it makes the same requests as by tasks
		}
		d := medianOf(func() delivery { return r.deliver(b, program) })
		fmt.Fprintf(table, "%s\t%.0f\t%.2f\n", d.row(r.name), r.target.seconds, r.target.dollars)
	}
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
}

const columns = "\trequests\tinput B\tnew input B\toutput B\twall s\tmodelled s\tmodelled $"

func (d delivery) row(name string) string {
	return fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%.1f\t%.0f\t%.3f",
		name, d.Requests, d.Input, d.NewInput, d.Output, d.wall.Seconds(), d.Time(d.wall).Seconds(), d.Price())
}

// medianOf returns the delivery with the median wall time, and the highest peak of memory of them all.
func medianOf(deliver func() delivery) delivery {
	deliver() // warms the Go cache and the CLI's HOME
	all, peakKB := make([]delivery, runs), 0
	for i := range all {
		all[i] = deliver()
		peakKB = max(peakKB, all[i].peakKB)
	}
	slices.SortFunc(all, func(a, b delivery) int { return cmp.Compare(a.wall, b.wall) })
	all[runs/2].peakKB = peakKB
	return all[runs/2]
}

func helpTime(b *testing.B, program string) time.Duration {
	b.Helper()
	times := make([]time.Duration, helpRuns)
	for i := range times {
		start := time.Now()
		run(b, "", program, "--help")
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[helpRuns/2]
}
