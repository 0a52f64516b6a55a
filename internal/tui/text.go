// Package tui shows a run to a person and asks its questions. It holds no rules of the run.
package tui

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"murmur8/internal/plain"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(f any) bool {
	file, ok := f.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func takesEscapes(out io.Writer) bool { return IsTerminal(out) && os.Getenv("TERM") != "dumb" }

// A style is an SGR parameter. The basic colours follow the user's own theme.
type style string

const (
	normal  style = ""
	bold    style = "1"
	faint   style = "2"
	italic  style = "3"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	warning style = "1;33"
	heading style = "1;35"
)

func (s style) and(more style) style { return style(strings.TrimPrefix(string(s+";"+more), ";")) }

// A painter styles text, or leaves it alone where styles are unwanted.
type painter bool

func painterFor(out io.Writer) painter {
	return painter(takesEscapes(out) && os.Getenv("NO_COLOR") == "")
}

func (p painter) paint(s style, text string) string {
	if !p || s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// Diff prints a unified diff, coloured on a terminal.
func Diff(out io.Writer, diff string) {
	// A reviewer must see all that is in the code, so escapes are shown rather than removed.
	fmt.Fprint(out, painterFor(out).diff(plain.Clean(strings.ReplaceAll(diff, "\x1b", "␛"))))
}

func (p painter) diff(diff string) string {
	var all strings.Builder
	inHunk := !strings.Contains(diff, "\n@@") // an excerpt may have no header
	for line := range strings.Lines(diff) {
		s := normal
		switch {
		case strings.HasPrefix(line, "@@"):
			s, inHunk = cyan, true
		case !inHunk || strings.HasPrefix(line, "diff "):
			s, inHunk = bold, false
		case line[0] == '+':
			s = green
		case line[0] == '-':
			s = red
		}
		all.WriteString(p.paint(s, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return all.String()
}

// Table prints rows in aligned columns, under a header if there is one.
func Table(out io.Writer, header []string, rows [][]string) {
	if len(header) > 0 {
		rows = append([][]string{header}, rows...)
	}
	if len(rows) == 0 {
		return
	}
	cells := make([]cell, 0, len(rows)*len(rows[0]))
	var widths []int
	for _, row := range rows {
		for i, text := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			c := newCell(text)
			cells, widths[i] = append(cells, c), max(widths[i], c.width)
		}
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	defer buffered.Flush()
	var line []byte
	for n, row := range rows {
		line = line[:0]
		for i, c := range cells[:len(row)] {
			line = append(line, c.text...)
			for range widths[i] + 2 - c.width {
				line = append(line, ' ')
			}
		}
		cells, line = cells[len(row):], bytes.TrimRight(line, " ")
		if n == 0 && len(header) > 0 {
			line = []byte(painterFor(out).paint(bold, string(line)))
		}
		_, _ = buffered.Write(append(line, '\n'))
	}
}

// A cell is one line of clean text and the columns that it takes.
type cell struct {
	text  string
	width int
}

func newCell(text string) cell {
	// Nearly every cell is words of ASCII, which need neither cleaning nor measuring.
	for i, b := range []byte(text) {
		if b < ' ' || b > '~' || b == ' ' && (i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			text = plain.OneLine(text)
			return cell{text, ansi.StringWidth(text)}
		}
	}
	return cell{text, len(text)}
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func truncate(lines []string, width int) []string {
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	return lines
}

func sizeOf(out io.Writer) (width, height int) {
	if file, ok := out.(*os.File); ok {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

// rowsTaken counts the rows of lines on screen. A window made narrower has wrapped them.
func rowsTaken(lines []string, width int) (rows int) {
	for _, line := range lines {
		rows += 1 + max(0, ansi.StringWidth(line)-1)/width
	}
	return rows
}

// climb moves the cursor to the start of the line some rows above.
func climb(rows int) string {
	if rows == 0 {
		return "\r"
	}
	return "\r" + ansi.CursorUp(rows)
}

// eraseBelow steps aside first: erased from the very corner of the screen, the text would be saved in tmux's scrollback.
const eraseBelow = " " + ansi.EraseScreenBelow + "\r"
