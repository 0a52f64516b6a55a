package tui

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"murmur8/internal/plain"
)

const (
	editorRows = 10
	keysHint   = "Enter sends · Alt-Enter or Ctrl-J adds a line · Ctrl-X clears"
)

// An editor takes one answer of any length, in a few rows below a hint.
type editor struct {
	buffer
	keyboard *keyboard
	out      io.Writer
	painter  painter
	unsent   unsent
	hint     []string
	notice   string   // shown below the text until the next key
	top      int      // the first row in view
	above    []string // the rows on screen between the hint and the cursor
	lastKey  string
}

// read returns the first text sent that check accepts.
func (e *editor) read(ctx context.Context, choices string, check func(string) error) (string, error) {
	e.insert(e.unsent.load())
	for {
		suspended, err := e.session(ctx, choices, check)
		if !suspended {
			return string(e.text), err
		}
		stopJob()
	}
}

// session holds the terminal until the text is sent, the person leaves, or they press Ctrl-Z.
func (e *editor) session(ctx context.Context, choices string, check func(string) error) (suspended bool, err error) {
	restore, err := e.keyboard.raw()
	if err != nil {
		return false, err
	}
	defer restore()
	fmt.Fprint(e.out, ansi.SetModeBracketedPaste)
	defer fmt.Fprint(e.out, ansi.ResetModeBracketedPaste)

	early, err := e.keyboard.typedAhead()
	e.insert(early)
	e.hint, e.above = strings.Split(wrap(strings.TrimSpace(choices+"\n"+keysHint), e.width()), "\n"), nil
	fmt.Fprint(e.out, climb(0)+ansi.EraseLineRight+e.painter.paint(faint, strings.Join(e.hint, "\r\n"))+"\r\n")
	defer e.leave()
	for err == nil {
		e.save()
		e.draw()
		var keys []string
		keys, err = e.keyboard.keys(ctx)
		for _, key := range keys {
			switch e.notice = ""; {
			case key == ctrlC:
				return false, context.Canceled
			case key == ctrlD && len(e.text) == 0:
				return false, io.EOF
			case key == ctrlZ:
				return true, nil
			case key != enter:
				e.press(key, e.width())
			case strings.HasSuffix(e.lastKey, `\`) && e.lastKey[0] != ansi.ESC:
				e.deleteTo(e.cursor - 1)
				e.insert("\n")
			case strings.TrimSpace(string(e.text)) != "":
				refusal := check(string(e.text))
				if refusal == nil {
					return false, nil
				}
				e.notice = plain.OneLine(refusal.Error())
			}
			e.lastKey = key
		}
	}
	return false, err
}

func (e *editor) save() {
	if err := e.unsent.save(e.text); err != nil && e.notice == "" {
		e.notice = plain.OneLine(err.Error())
	}
}

// width leaves room for the prompt, and keeps the cursor off the last column.
func (e *editor) width() int {
	width, _ := sizeOf(e.out)
	return max(width-3, 1)
}

// rows returns some of the rows that begin at starts, the first of them after a prompt.
func (e *editor) rows(starts []int, from, to int) (rows []string) {
	starts = append(starts, len(e.text))
	for i, lead := from, e.painter.paint(bold, ">")+" "; i < to; i, lead = i+1, "  " {
		rows = append(rows, lead+e.shown(starts[i], starts[i+1]))
	}
	return rows
}

func (e *editor) draw() {
	width, height := sizeOf(e.out)
	var below []string
	if e.notice != "" {
		notice := ansi.Truncate(e.notice, 3*e.width(), "…")
		below = strings.Split(wrap(e.painter.paint(yellow, notice), e.width()), "\n")
	}
	starts, row := e.layout(e.width())
	visible := max(1, min(len(starts), editorRows, height-len(e.hint)-len(below)-1))
	e.top = min(max(e.top, row-visible+1), row, len(starts)-visible)
	if visible < len(starts) {
		place := fmt.Sprintf("  line %d of %d", 1+strings.Count(string(e.text[:e.cursor]), "\n"), 1+strings.Count(string(e.text), "\n"))
		below = append(below, e.painter.paint(faint, ansi.Truncate(place, e.width(), "")))
	}
	rows := append(e.rows(starts, e.top, e.top+visible), below...)
	fmt.Fprint(e.out, climb(rowsTaken(e.above, width))+eraseBelow+strings.Join(rows, "\r\n")+
		climb(len(rows)-1-(row-e.top))+ansi.CursorForward(2+ansi.StringWidth(e.shown(starts[row], e.cursor))))
	e.above = rows[:row-e.top]
}

// leave replaces the hint and the rows in view with the whole text, for the scrollback.
func (e *editor) leave() {
	e.save()
	width, _ := sizeOf(e.out)
	starts, _ := e.layout(e.width())
	text := strings.Join(e.rows(starts, 0, len(starts)), "\r\n") + "\r\n"
	fmt.Fprint(e.out, climb(rowsTaken(e.hint, width)+rowsTaken(e.above, width))+eraseBelow+text)
}

// stopJob does what Ctrl-Z does outside raw mode, and returns when the job goes on.
func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell above it, a job is not stopped
	}
}
