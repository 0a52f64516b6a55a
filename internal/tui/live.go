package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"murmur8/internal/run"
)

// nextQuestionWait keeps the board away after an answer, so that it does not flash between two questions.
const nextQuestionWait = 300 * time.Millisecond

// live redraws a board below the lines that scroll by. It only writes: it
// reads no input and changes no terminal mode, so however the process ends
// there is nothing to restore.
type live struct {
	out     *os.File
	painter painter
	board   board
	shown   []string  // the frame on screen; the cursor is on the line below it
	drawn   time.Time // zero while suspended, since waiting for a person is not the run's time
	over    bool

	hiddenUntil time.Time
}

func newLive(out *os.File, title string, elapsed time.Duration) *live {
	return &live{out: out, painter: painterFor(out), board: board{title: oneLine(title), elapsed: elapsed}, drawn: time.Now()}
}

func (l *live) draw(events []run.Event) {
	if l.over {
		return
	}
	above := l.absorb(events)
	if l.drawn.Before(l.hiddenUntil) && !l.board.ended {
		l.replace(above, nil)
		return
	}
	width, height := sizeOf(l.out)
	// Writing to the last column wraps on some terminals, and the cursor cannot climb above the screen.
	frame := l.board.render(l.painter, width-1)
	l.replace(above, frame[max(0, len(frame)-height+1):])
}

// absorb brings the board up to date, and returns the lines that go above it.
func (l *live) absorb(events []run.Event) string {
	now := time.Now()
	if l.drawn.IsZero() {
		l.hiddenUntil = now.Add(nextQuestionWait)
	} else {
		l.board.advance(now.Sub(l.drawn))
	}
	l.drawn = now
	var above strings.Builder
	for _, e := range events {
		l.board.apply(e)
		if e.Kind != run.Began && e.Kind != run.Finished && e.Kind != run.Skipped {
			above.WriteString(describe(e, l.painter))
		}
	}
	return above.String()
}

func (l *live) suspend(events []run.Event) {
	l.replace(l.absorb(events), nil)
	l.drawn = time.Time{}
}

func (l *live) finish(events []run.Event) {
	l.draw(events)
	l.board.end()
	l.draw(nil)
	l.shown, l.over = nil, true
}

// replace overwrites the frame on screen, in one write so that it does not flicker.
func (l *live) replace(above string, frame []string) {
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
