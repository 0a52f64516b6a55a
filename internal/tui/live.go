package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"murmur8/internal/run"
)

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
}

func newLive(out *os.File, title string, elapsed time.Duration) *live {
	return &live{out: out, painter: painterFor(out), board: board{title: oneLine(title), elapsed: elapsed}, drawn: time.Now()}
}

func (l *live) draw(events []run.Event) {
	if l.over {
		return
	}
	now := time.Now()
	if !l.drawn.IsZero() {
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
	width, height := l.size()
	// Writing to the last column wraps on some terminals, and the cursor cannot climb above the screen.
	frame := l.board.render(l.painter, width-1)
	l.replace(above.String(), frame[max(0, len(frame)-height+1):])
}

func (l *live) suspend() {
	l.replace("", nil)
	l.drawn = time.Time{}
}

func (l *live) finish() {
	l.board.end()
	l.draw(nil)
	l.shown, l.over = nil, true
}

// replace overwrites the frame on screen, in one write so that it does not flicker.
func (l *live) replace(above string, frame []string) {
	if above == "" && slices.Equal(frame, l.shown) {
		return
	}
	width, _ := l.size()
	rows := 0
	for _, line := range l.shown {
		rows += 1 + max(0, ansi.StringWidth(line)-1)/width // a window made narrower has wrapped them
	}
	var screen strings.Builder
	screen.WriteString("\r")
	if rows > 0 {
		screen.WriteString(ansi.CursorUp(rows))
	}
	if above != "" || len(frame) < rows {
		// Erased from the very corner of the screen, the old frame would be saved in tmux's scrollback.
		screen.WriteString(" " + ansi.EraseScreenBelow + "\r" + above)
	}
	for _, line := range frame {
		screen.WriteString(ansi.EraseLineRight + line + "\n")
	}
	fmt.Fprint(l.out, screen.String()+ansi.EraseLineRight)
	l.shown = frame
}

func (l *live) size() (width, height int) {
	width, height, err := term.GetSize(int(l.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}
