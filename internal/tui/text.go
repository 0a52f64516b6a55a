// Package tui shows a run to a person and asks its questions. It holds no rules of the run.
package tui

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Only whole sequences match, so that a stray escape cannot swallow the text after it.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x1b](?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\a\x1b\n]*(?:\a|\x1b\\)|[()][0-~])`)
})

// Clean makes anyone's text safe for a terminal. It removes escape sequences,
// control characters other than newline and tab, and marks that reorder text.
func Clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapeSequence().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, text)
}

// oneLine cleans text and folds all its white space into single spaces.
func oneLine(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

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
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	warning style = "1;33"
)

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
	p := painterFor(out)
	var all strings.Builder
	inHunk := false
	// A reviewer must see all that is in the code, so escapes are shown rather than removed.
	for line := range strings.Lines(Clean(strings.ReplaceAll(diff, "\x1b", "␛"))) {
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
	fmt.Fprint(out, all.String())
}

// Table prints rows in aligned columns, under a header if there is one.
func Table(out io.Writer, header []string, rows [][]string) {
	if len(header) > 0 {
		rows = append([][]string{header}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(oneLine(cell)))
		}
	}
	for n, row := range rows {
		var cells strings.Builder
		for i, cell := range row {
			cells.WriteString(pad(oneLine(cell), widths[i]+2))
		}
		line := strings.TrimRight(cells.String(), " ")
		if n == 0 && len(header) > 0 {
			line = painterFor(out).paint(bold, line)
		}
		fmt.Fprintln(out, line)
	}
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}
