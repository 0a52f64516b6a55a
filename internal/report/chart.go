package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/history"
)

// chartedRuns is how many of the latest runs a chart has a bar for.
const chartedRuns = 8

var (
	personas = [...]string{"alex", "cass", "nigel", "codey"}
	// spenders has a last place for what a run spent outside the personas' stages.
	spenders = append(personas[:], "other")
)

// A Bar is one row of a chart.
type Bar struct {
	Label, Note, Value string
	Parts              []Part
}

// A Part is a stretch of a bar, in percent of the chart's width.
type Part struct {
	Class, Label string
	X, Width     float64
}

// A Chart has a bar for each of the latest runs, and totals for all runs.
type Chart struct {
	Title, Total string
	Bars         []Bar
	Legend       []Part
	Known        int // how many runs have the figure
}

// A measure reads time or cost. nil is unknown.
type measure struct {
	ofRun   func(*Run) *float64
	ofStage func(history.Stage) *float64
	format  func(float64) string
}

// Time charts the runs' working time.
func (r *Report) Time() Chart {
	return r.chart("Time", measure{
		func(run *Run) *float64 { return knownMs(run.TotalDurationMs) }, func(s history.Stage) *float64 { return knownMs(s.DurationMs) }, duration})
}

// Cost charts what the runs cost.
func (r *Report) Cost() Chart {
	return r.chart("Cost", measure{
		func(run *Run) *float64 { return run.TotalCost }, func(s history.Stage) *float64 { return s.Cost }, func(usd float64) string { return history.Money(&usd) }})
}

func knownMs(ms int64) *float64 {
	if ms <= 0 {
		return nil
	}
	return new(float64(ms))
}

func duration(ms float64) string {
	if ms < 9950 {
		return fmt.Sprintf("%.1fs", ms/1000)
	} else if minutes := int64(ms / 60000); minutes >= 120 {
		return fmt.Sprintf("%dh %dm", minutes/60, minutes%60)
	}
	return history.Duration(int64(ms))
}

func spender(stage string) int {
	persona, _, _ := strings.Cut(stage, "-")
	if i := slices.Index(personas[:], persona); i >= 0 {
		return i
	}
	return len(personas)
}

// shares splits a run's figure by spender. It is nil if the run has none.
func (m measure) shares(run *Run) (shares []float64) {
	total, isKnown := m.ofRun(run), false
	shares = make([]float64, len(spenders))
	for name, stage := range run.Stages {
		if figure := m.ofStage(stage); figure != nil {
			shares[spender(name)], isKnown = shares[spender(name)]+max(0, *figure), true
		}
	}
	if total == nil && !isKnown {
		return nil
	}
	if rest := *cmp.Or(total, new(0.0)) - sum(shares); rest > 1e-6 { // less is a rounding error
		shares[len(personas)] += rest
	}
	return shares
}

func (r *Report) chart(title string, m measure) Chart {
	c, totals, longest := Chart{Title: title}, make([]float64, len(spenders)), 0.0
	var latest [][]float64
	for _, run := range slices.Backward(r.Runs) {
		shares := m.shares(run)
		if shares == nil {
			continue
		}
		for i, share := range shares {
			totals[i] += share
		}
		if c.Known++; c.Known <= chartedRuns {
			note := run.Status
			if note == "success" {
				note = strings.TrimPrefix(run.Type, "implementation")
			}
			c.Bars = append(c.Bars, Bar{Label: run.Slug, Note: note, Value: m.format(sum(shares))})
			latest, longest = append(latest, shares), max(longest, sum(shares))
		}
	}
	describe := func(i int, share float64) Part {
		return Part{Class: spenders[i], Label: capital(spenders[i]) + " " + m.format(share)}
	}
	for i, shares := range latest {
		c.Bars[i].Parts = stack(shares, longest, describe)
	}
	c.Total, c.Legend = m.format(sum(totals)), stack(totals, sum(totals), describe)
	return c
}

// stack lays the shares that are above zero end to end.
func stack(shares []float64, whole float64, describe func(i int, share float64) Part) (parts []Part) {
	x := 0.0
	for i, share := range shares {
		if share > 0 {
			part := describe(i, share)
			part.X, part.Width = x, 100*share/whole
			parts, x = append(parts, part), x+part.Width
		}
	}
	return parts
}

func sum(figures []float64) (total float64) {
	for _, figure := range figures {
		total += figure
	}
	return total
}

// Parts draws the tally as a bar.
func (t Tally) Parts() []Part {
	var shares []float64
	for _, n := range t {
		shares = append(shares, float64(n))
	}
	return stack(shares, sum(shares), func(i int, _ float64) Part {
		return Part{Class: Verdict(i).Class(), Label: fmt.Sprint(t[i], " ", Verdict(i))}
	})
}

// Timeline has a bar for each stage, starting where the one before ended, so waits for a person are left out.
func (r *Run) Timeline() (bars []Bar) {
	whole, x := 0.0, 0.0
	for _, stage := range r.Stages {
		whole += float64(max(0, stage.DurationMs))
	}
	for _, name := range r.Stages.Names() {
		stage := r.Stages[name]
		if _, isShared := r.Stages[stage.SharedWith]; isShared {
			continue
		}
		bar := Bar{Label: name, Note: r.remarks(name), Value: "N/A"}
		if ms := knownMs(stage.DurationMs); ms != nil {
			bar.Value, bar.Parts = duration(*ms), []Part{{Class: spenders[spender(name)], X: x, Width: 100 * *ms / whole}}
			x += bar.Parts[0].Width
		}
		if stage.Cost != nil {
			bar.Value += " · " + history.Money(stage.Cost)
		}
		bars = append(bars, bar)
	}
	return bars
}

// remarks are about a stage and those that shared its call.
func (r *Run) remarks(name string) string {
	var remarks []string
	for _, other := range r.Stages.Names() {
		stage := r.Stages[other]
		if other != name && stage.SharedWith != name {
			continue
		}
		if other != name {
			remarks = append(remarks, "with "+other)
		} else if stage.Status != "" && stage.Status != "success" {
			remarks = append(remarks, stage.Status)
		}
		if stage.Attempts > 1 {
			remarks = append(remarks, fmt.Sprint(stage.Attempts, " attempts"))
		}
		if f := stage.Feedback; f != nil {
			remarks = append(remarks, strings.TrimSuffix(fmt.Sprintf("rated %s %d/5: %s", cmp.Or(capital(f.About), "the handoff"), f.Rating, strings.Join(f.Issues, ", ")), ": "))
		}
	}
	return strings.Join(remarks, " · ")
}
