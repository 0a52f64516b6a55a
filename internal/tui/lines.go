package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

var personas = [...]string{"Alex", "Cass", "Nigel", "Codey"}

// lineLog is the display for a pipe or a file: a line for each event worth keeping.
type lineLog[E any] struct {
	out   io.Writer
	lines func(E) string
}

func (l lineLog[E]) draw(events []E) {
	for _, e := range events {
		if text := l.lines(e); text != "" {
			fmt.Fprint(l.out, text)
		}
	}
}

func (l lineLog[E]) suspend(events []E) { l.draw(events) }

func (l lineLog[E]) finish(events []E) { l.draw(events) }

// indented sets each persona's lines a step further in.
func indented(e run.Event) string {
	return prefixLines(strings.Repeat(" ", max(0, slices.Index(personas[:], e.Persona))), describe(e, false))
}

func prefixLines(prefix, text string) string {
	var all strings.Builder
	for line := range strings.Lines(text) {
		all.WriteString(prefix + line)
	}
	return all.String()
}

// describe returns the lines that record an event, or "" if it leaves none.
func describe(e run.Event, p painter) string {
	who := ""
	if e.Persona != "" {
		who = plain.OneLine(e.Persona) + " — "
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
	text := strings.ReplaceAll(strings.TrimSpace(plain.Clean(e.Text)), "\n", "\n    ")
	return p.paint(s, strings.TrimRight(lead+text, " ")) + "\n"
}
