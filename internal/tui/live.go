package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// nextQuestionWait keeps the board away after an answer, so that it does not flash between two questions.
const nextQuestionWait = 300 * time.Millisecond

// A scene is what a live display draws: one run, or a batch.
type scene[E any] interface {
	// advance is given the time since the last frame, which is zero after a question.
	advance(by time.Duration)
	// take applies an event, and returns the lines that it leaves above the frame.
	take(e E, p painter) (above string)
	frame(p painter, width, height int) []string
	end()
}

// live redraws a board below the lines that scroll by. It only writes: it
// reads no input and changes no terminal mode, so however the process ends
// there is nothing to restore.
type live[E any] struct {
	out     *os.File
	painter painter
	board   scene[E]
	shown   []string  // the frame on screen; the cursor is on the line below it
	drawn   time.Time // zero while suspended, since waiting for a person is not the run's time
	over    bool

	hiddenUntil time.Time
}

func newLive[E any](out *os.File, board scene[E]) *live[E] {
	return &live[E]{out: out, painter: painterFor(out), board: board, drawn: time.Now()}
}

func (l *live[E]) draw(events []E) {
	if l.over {
		return
	}
	above := l.absorb(events)
	if l.drawn.Before(l.hiddenUntil) {
		l.replace(above, nil)
		return
	}
	width, height := sizeOf(l.out)
	// Writing to the last column wraps on some terminals, and the cursor cannot climb above the screen.
	frame := l.board.frame(l.painter, width-1, height-1)
	l.replace(above, frame[max(0, len(frame)-height+1):])
}

// absorb brings the board up to date, and returns the lines that go above it.
func (l *live[E]) absorb(events []E) string {
	now := time.Now()
	if l.drawn.IsZero() {
		l.drawn, l.hiddenUntil = now, now.Add(nextQuestionWait)
	}
	l.board.advance(now.Sub(l.drawn))
	l.drawn = now
	var above strings.Builder
	for _, e := range events {
		above.WriteString(l.board.take(e, l.painter))
	}
	return above.String()
}

func (l *live[E]) suspend(events []E) {
	l.replace(l.absorb(events), nil)
	l.drawn = time.Time{}
}

func (l *live[E]) finish(events []E) {
	above := l.absorb(events)
	l.board.end()
	width, height := sizeOf(l.out)
	l.replace(above, l.board.frame(l.painter, width-1, height-1))
	l.shown, l.over = nil, true
}

// replace overwrites the frame on screen, in one write so that it does not flicker.
func (l *live[E]) replace(above string, frame []string) {
	if above == "" && slices.Equal(frame, l.shown) {
		return
	}
	width, _ := sizeOf(l.out)
	rows := rowsTaken(l.shown, width)
	var screen strings.Builder
	screen.WriteString(climb(rows))
	if above != "" || len(frame) < rows {
		screen.WriteString(eraseBelow + above)
	}
	for _, line := range frame {
		screen.WriteString(ansi.EraseLineRight + line + "\n")
	}
	fmt.Fprint(l.out, screen.String()+ansi.EraseLineRight)
	l.shown = frame
}
