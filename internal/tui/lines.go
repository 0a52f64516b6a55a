package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"murmur8/internal/run"
)

var personas = [...]string{"Alex", "Cass", "Nigel", "Codey"}

// lineLog is the display for a pipe or a file: a line for each event worth keeping.
type lineLog struct{ out io.Writer }

func (l lineLog) draw(events []run.Event) {
	for _, e := range events {
		if text := describe(e, false); text != "" {
			indent := strings.Repeat(" ", max(0, slices.Index(personas[:], e.Persona)))
			for line := range strings.Lines(text) {
				fmt.Fprint(l.out, indent+line)
			}
		}
	}
}

func (l lineLog) suspend(events []run.Event) { l.draw(events) }

func (l lineLog) finish(events []run.Event) { l.draw(events) }

// describe returns the lines that record an event, or "" if it leaves none.
func describe(e run.Event, p painter) string {
	who := ""
	if e.Persona != "" {
		who = oneLine(e.Persona) + " — "
	}
	lead, s := "", normal
	switch e.Kind {
	case run.Began:
		lead = "} " + who
	case run.Skipped:
		lead = "} " + who + "skipped: "
	case run.Finished:
		lead = "✓ " + who
	case run.Retried:
		lead, s = "↻ "+who+"retrying: ", yellow
	case run.Warning:
		lead, s = "! Warning: "+who, warning
	case run.Tested, run.Note:
		lead = "· " + who
	}
	if lead == "" || e.Past {
		return ""
	}
	// Later lines are indented, so that an agent's text cannot pass for an event.
	text := strings.ReplaceAll(strings.TrimSpace(Clean(e.Text)), "\n", "\n    ")
	return p.paint(s, strings.TrimRight(lead+text, " ")) + "\n"
}
