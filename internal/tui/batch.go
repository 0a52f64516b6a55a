package tui

import (
	"io"
	"strings"
	"time"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// A BatchView shows several features at once. Its Show takes the batch's own events.
type BatchView interface {
	View
	// Feature returns the watcher for one feature's events.
	Feature(slug string) func(run.Event)
	// Mark sets a feature's state: queued, setting up, running, waiting, merging,
	// merged, failed, conflict or aborted. Detail is a short reason, or empty.
	Mark(slug, state, detail string)
}

// An update is an event or a mark. It carries its time, since the batch goes on while a question holds the screen.
type update struct {
	at    time.Time
	slug  string // empty for the batch itself
	event run.Event
	mark  mark
}

type mark struct{ state, detail string }

func (m mark) String() string { return strings.TrimSuffix(m.state+": "+m.detail, ": ") }

type batchView struct{ *feed[update] }

// NewBatchView returns a live board on a terminal and timed lines anywhere else.
func NewBatchView(out io.Writer, slugs []string) BatchView {
	return batchView{newFeed(out, newBatchBoard(slugs, time.Now()), timedLines())}
}

func (v batchView) Show(e run.Event) { v.Feature("")(e) }

func (v batchView) Feature(slug string) func(run.Event) {
	return func(e run.Event) { v.send(update{at: time.Now(), slug: slug, event: e}, e.Kind != run.Activity) }
}

func (v batchView) Mark(slug, state, detail string) {
	v.send(update{at: time.Now(), slug: slug, mark: mark{state, plain.FirstLine(detail)}}, true)
}

// timedLines returns a function that gives an update's lines in a pipe.
func timedLines() func(update) string {
	marks := map[string]mark{}
	return func(u update) string {
		who, text := plain.OneLine(u.slug), describe(u.event, false)
		switch {
		case u.slug == "":
			who = "murm"
		case u.event.Kind == run.Note:
			return ""
		case u.mark.state != "" && u.mark != marks[u.slug]:
			marks[u.slug], text = u.mark, u.mark.String()+"\n"
		}
		return prefixLines(u.at.UTC().Format("[15:04:05] ")+who+": ", text)
	}
}
