package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// A look is how the board shows one state.
type look struct {
	state string
	icon  string // empty for a spinner: the feature is at work, and its clock runs
	style style
}

// looks is in the order in which states get a row when not all fit.
var looks = [...]look{
	{"running", "", cyan}, {"merging", "", green}, {"setting up", "", faint}, {"waiting", "?", yellow},
	{"failed", "✗", red}, {"conflict", "!", red}, {"aborted", "■", yellow}, {"queued", "·", faint}, {"merged", "✓", green},
}

// A flight is one feature's row.
type flight struct {
	slug string
	mark
	doing string // the persona and its activity
	tests *run.Tally
	cost  float64
	took  time.Duration // at work, before the last mark
	since time.Time     // the last mark
}

func (f *flight) rank() int {
	return max(0, slices.IndexFunc(looks[:], func(l look) bool { return l.state == f.state }))
}

func (f *flight) busy() bool { return looks[f.rank()].icon == "" }

func (f *flight) elapsed(now time.Time) time.Duration {
	if f.busy() {
		return f.took + now.Sub(f.since)
	}
	return f.took
}

func (f *flight) apply(u update) {
	if u.mark.state != "" {
		if u.mark.state != f.state {
			f.doing = ""
		}
		f.took, f.since, f.mark = f.elapsed(u.at), u.at, u.mark
		return
	}
	e := u.event
	f.tests, f.cost = cmp.Or(e.Tests, f.tests), cmp.Or(e.Cost, f.cost)
	text := plain.FirstLine(e.Text)
	switch e.Kind {
	case run.Spent, run.Note, run.Warning:
		return
	case run.Retried:
		text = "retrying: " + text
	case run.Skipped:
		text = "skipped: " + text
	}
	f.doing = strings.TrimPrefix(plain.OneLine(e.Persona)+" — "+text, " — ")
}

// A batchBoard is the state of a batch as the live view shows it.
type batchBoard struct {
	flights    []*flight
	activity   string // the merge queue's
	began, now time.Time
	ended      bool
}

func newBatchBoard(slugs []string, now time.Time) *batchBoard {
	b := &batchBoard{began: now, now: now}
	for _, slug := range slugs {
		b.flight(slug)
	}
	return b
}

// flight returns a feature's row, adding one if there is none.
func (b *batchBoard) flight(slug string) *flight {
	if i := slices.IndexFunc(b.flights, func(f *flight) bool { return f.slug == slug }); i >= 0 {
		return b.flights[i]
	}
	f := &flight{slug: slug, mark: mark{state: "queued"}}
	b.flights = append(b.flights, f)
	return f
}

// advance goes by the wall clock, since a question stops only one of the features.
func (b *batchBoard) advance(time.Duration) { b.now = time.Now() }

func (b *batchBoard) take(u update, p painter) (above string) {
	if u.slug == "" {
		if b.activity = ""; u.event.Kind == run.Activity {
			b.activity = plain.FirstLine(u.event.Text)
		}
		return describe(u.event, p)
	}
	f := b.flight(u.slug)
	merging := func(f *flight) bool { return f.state == "merging" }
	wasMerging := merging(f)
	if f.apply(u); wasMerging && !slices.ContainsFunc(b.flights, merging) {
		b.activity = ""
	}
	if u.event.Kind != run.Warning && u.event.Kind != run.Retried {
		return ""
	}
	return prefixLines(plain.OneLine(u.slug)+": ", describe(u.event, p))
}

func (b *batchBoard) end() { b.ended, b.activity = true, "" }

func (b *batchBoard) frame(p painter, width, height int) []string {
	foot := b.footer(p, width)
	if b.activity != "" {
		foot = slices.Insert(foot, 0, p.paint(cyan, spinner(b.now.Sub(b.began)))+" "+b.activity)
	}
	shown := b.flights
	// The last frame is never redrawn, so it may be taller than the screen.
	if room := height - len(foot) - 1; len(shown) > room && !b.ended {
		shown = slices.SortedStableFunc(slices.Values(shown), func(a, b *flight) int { return a.rank() - b.rank() })[:max(0, room-1)]
		foot = slices.Insert(foot, 0, p.paint(faint, fmt.Sprintf("… and %d more", len(b.flights)-len(shown))))
	}
	// The blank first line is all that stays behind when the user presses Enter.
	return truncate(slices.Concat([]string{""}, b.rows(p, shown, width), foot), width)
}

// rows gives what a feature is doing all the room that the other columns leave.
func (b *batchBoard) rows(p painter, flights []*flight, width int) (rows []string) {
	const leastText, mostText = 20, 70
	var slugWidth int
	var widths [3]int
	figures := make([][3]string, len(flights))
	for i, f := range flights {
		slugWidth = min(max(slugWidth, ansi.StringWidth(plain.OneLine(f.slug))), width/3)
		figures[i] = b.figures(p, f)
		for column, figure := range figures[i] {
			widths[column] = max(widths[column], ansi.StringWidth(figure))
		}
	}
	textWidth := width - slugWidth - 4
	for column, w := range slices.Backward(widths[:]) {
		if w == 0 || textWidth-w-2 < leastText {
			widths[column] = 0
		} else {
			textWidth -= w + 2
		}
	}
	fit := func(text string, width int) string { return pad(ansi.Truncate(text, width, "…"), width) }
	for i, f := range flights {
		icon, text := b.status(p, f)
		cells := []string{icon + " " + fit(p.paint(bold, plain.OneLine(f.slug)), slugWidth), fit(text, min(textWidth, mostText))}
		for column, figure := range figures[i] {
			if widths[column] > 0 {
				cells = append(cells, pad("", widths[column]-ansi.StringWidth(figure))+figure)
			}
		}
		rows = append(rows, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	return rows
}

func (b *batchBoard) status(p painter, f *flight) (icon, text string) {
	l := looks[f.rank()]
	if !f.busy() {
		return p.paint(l.style, l.icon), p.paint(l.style, f.String())
	}
	switch text = cmp.Or(f.doing, f.String()); {
	case b.ended:
		return p.paint(yellow, "■"), "stopped: " + text
	case f.state != "running" && f.doing != "":
		text = f.state + ": " + f.doing
	}
	return p.paint(l.style, spinner(b.now.Sub(b.began))), text
}

// figures returns a feature's tests, cost and time, each empty while unknown.
func (b *batchBoard) figures(p painter, f *flight) (figures [3]string) {
	if f.tests != nil {
		figures[0] = tally(p, *f.tests)
	}
	if f.cost > 0 {
		figures[1] = dollars(f.cost)
	}
	if took := f.elapsed(b.now); took > 0 {
		figures[2] = p.paint(faint, clock(took))
	}
	return figures
}

// footer takes a second line when one is too narrow.
func (b *batchBoard) footer(p painter, width int) []string {
	var counts [len(looks)]int
	var cost float64
	for _, f := range b.flights {
		counts[f.rank()]++
		cost += f.cost
	}
	var states []string
	for i, l := range looks {
		if counts[i] > 0 {
			states = append(states, fmt.Sprint(counts[i], " ", l.state))
		}
	}
	dot := p.paint(faint, " · ")
	totals := clock(b.now.Sub(b.began))
	if cost > 0 {
		totals = dollars(cost) + dot + totals
	}
	lines := []string{strings.Join(states, ", "), totals}
	if line := strings.Join(lines, dot); ansi.StringWidth(line) <= width {
		return []string{line}
	}
	return lines
}
