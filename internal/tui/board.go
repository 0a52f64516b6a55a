package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

const frameInterval = 100 * time.Millisecond

type state int

const (
	waiting state = iota
	working
	retrying
	done
	skipped
	stopped
)

// A lane is one persona's line on the board.
type lane struct {
	state    state
	text     string // the task, or how it ended
	activity string
	took     time.Duration
}

func (l lane) busy() bool { return l.state == working || l.state == retrying }

// A board is the state of a run as the live view shows it.
type board struct {
	title    string
	lanes    [len(personas)]lane
	activity string // the engine's own
	elapsed  time.Duration
	tests    *run.Tally
	cost     float64
	ended    bool
}

func (b *board) advance(by time.Duration) {
	b.elapsed += by
	for i := range b.lanes {
		if b.lanes[i].busy() {
			b.lanes[i].took += by
		}
	}
}

func (b *board) take(e run.Event, p painter) (above string) {
	b.apply(e)
	if e.Kind == run.Began || e.Kind == run.Finished || e.Kind == run.Skipped {
		return ""
	}
	return describe(e, p)
}

func (b *board) apply(e run.Event) {
	b.tests, b.cost = cmp.Or(e.Tests, b.tests), cmp.Or(e.Cost, b.cost)
	text := plain.FirstLine(e.Text)
	i := slices.Index(personas[:], e.Persona)
	if e.Kind != run.Spent {
		b.activity = ""
	}
	if i < 0 {
		if e.Kind == run.Activity {
			b.activity = text
		}
		return
	}
	l := &b.lanes[i]
	switch e.Kind {
	case run.Activity:
		l.activity = text
	case run.Began:
		if l.state != retrying {
			b.start(i, working)
		}
		l.text, l.activity = text, ""
	case run.Retried:
		b.start(i, retrying)
		l.activity = text
	case run.Finished:
		*l = lane{state: done, text: text, took: l.took}
	case run.Skipped:
		*l = lane{state: skipped, text: text}
	}
}

// start makes one persona the busy one. Another may be left unfinished, as Codey is in a dispute.
func (b *board) start(i int, s state) {
	for j, l := range b.lanes {
		if l.busy() {
			b.lanes[j] = lane{took: l.took}
		}
	}
	b.lanes[i].state = s
}

func (b *board) end() {
	b.ended, b.activity = true, ""
	for i, l := range b.lanes {
		if l.busy() {
			b.lanes[i].state = stopped
		}
	}
}

// frame returns the board's lines, none wider than width.
func (b *board) frame(p painter, width, _ int) []string {
	// The blank first line is all that stays behind when the user presses Enter.
	lines := []string{"", p.paint(bold, b.title)}
	for i := range b.lanes {
		lines = append(lines, b.renderLane(p, i, width))
	}
	return truncate(append(lines, b.footer(p)), width)
}

func (b *board) renderLane(p painter, i, width int) string {
	l := b.lanes[i]
	mark, s, text, textStyle := "·", faint, "waiting", faint
	switch l.state {
	case waiting:
		if b.ended {
			text = "not run"
		}
	case working:
		mark, s, text, textStyle = spinner(b.elapsed), cyan, cmp.Or(l.activity, l.text), normal
	case retrying:
		mark, s, text, textStyle = spinner(b.elapsed), yellow, "retrying: "+cmp.Or(l.activity, l.text), yellow
	case done:
		mark, s, text, textStyle = "✓", green, l.text, normal
	case skipped:
		mark, text = "–", "skipped: "+l.text
	case stopped:
		mark, s, text, textStyle = "■", yellow, strings.TrimSuffix("stopped: "+l.text, ": "), normal
	}
	line := p.paint(s, mark) + " " + p.paint(bold, pad(personas[i], len("Nigel"))) + " "
	const roomForTimes = 40
	if width >= roomForTimes {
		took := "" // unknown for work done before a resume
		if l.took > 0 {
			took = clock(l.took)
		}
		line += p.paint(faint, fmt.Sprintf("%6s", took)) + "  "
	}
	return line + p.paint(textStyle, text)
}

func (b *board) footer(p painter) string {
	parts := []string{clock(b.elapsed)}
	if b.tests != nil {
		parts = append(parts, tally(p, *b.tests))
	}
	if b.cost > 0 {
		parts = append(parts, dollars(b.cost))
	}
	if b.activity != "" {
		parts = append(parts, p.paint(cyan, spinner(b.elapsed))+" "+b.activity)
	}
	return strings.Join(parts, p.paint(faint, " · "))
}

func tally(p painter, tests run.Tally) string {
	count := func(n int, s style, colour string) string {
		if n == 0 {
			s = faint
		}
		return p.paint(s, fmt.Sprint(n, " ", colour))
	}
	return count(tests.Red, red, "red") + " " + count(tests.Green, green, "green")
}

func dollars(cost float64) string {
	return strings.Replace(fmt.Sprintf("$%.2f", cost), "$0.00", "<$0.01", 1)
}

func spinner(elapsed time.Duration) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[int(elapsed.Abs()/frameInterval)%len(frames)])
}

// clock writes a duration as 7s, 2m05s or 1h12m.
func clock(d time.Duration) string {
	switch s := int(d.Seconds()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", s)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}
