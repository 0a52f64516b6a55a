package tui

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

const (
	enter = "\r"
	ctrlC = "\x03"
	ctrlD = "\x04"
	ctrlZ = "\x1a"
)

// A buffer is text being edited. Text areas from libraries turn tabs into
// spaces and cut long input short, which would spoil a pasted log.
type buffer struct {
	text   []byte
	cursor int
	cut    string // what Ctrl-Y puts back
}

// press edits the text as readline would. Width is that of a row on screen.
func (b *buffer) press(key string, width int) {
	switch key {
	case "\x1b\r", "\x1b[13;2u", "\x1b[27;2;13~": // Alt-Enter, and Shift-Enter where it differs from Enter
		b.insert("\n")
	case "\x1b[D", "\x1bOD", "\x02":
		b.cursor = b.previous()
	case "\x1b[C", "\x1bOC", "\x06":
		b.cursor = b.next(b.cursor)
	case "\x1b[A", "\x1bOA", "\x10":
		b.moveRows(-1, width)
	case "\x1b[B", "\x1bOB", "\x0e":
		b.moveRows(1, width)
	case "\x1b[5~":
		b.moveRows(-editorRows, width)
	case "\x1b[6~":
		b.moveRows(editorRows, width)
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x01":
		b.cursor = b.lineStart(b.cursor)
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x05":
		b.cursor = b.lineEnd()
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb":
		b.cursor = b.wordStart()
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf":
		b.cursor = len(b.text) - len(bytes.TrimLeftFunc(bytes.TrimLeftFunc(b.text[b.cursor:], unicode.IsSpace), isNotSpace))
	case "\x7f", "\b":
		b.deleteTo(b.previous())
	case "\x1b[3~", ctrlD:
		b.deleteTo(b.next(b.cursor))
	case "\x17", "\x1b\x7f": // Ctrl-W, Alt-Backspace
		b.cutTo(b.wordStart())
	case "\x0b": // Ctrl-K
		b.cutTo(max(b.lineEnd(), b.next(b.cursor)))
	case "\x15": // Ctrl-U
		b.cutTo(min(b.lineStart(b.cursor), b.previous()))
	case "\x18": // Ctrl-X
		b.cursor = 0
		b.cutTo(len(b.text))
	case "\x19": // Ctrl-Y
		b.insert(b.cut)
	default:
		if key[0] != ansi.ESC || strings.HasPrefix(key, ansi.BracketedPasteStart) {
			b.insert(pastedText(key))
		}
	}
}

func (b *buffer) insert(text string) {
	b.text = slices.Insert(b.text, b.cursor, []byte(text)...)
	b.cursor += len(text)
}

func (b *buffer) cutTo(at int) {
	if at != b.cursor {
		b.cut = string(b.text[min(at, b.cursor):max(at, b.cursor)])
		b.deleteTo(at)
	}
}

func (b *buffer) deleteTo(at int) {
	b.text = slices.Delete(b.text, min(at, b.cursor), max(at, b.cursor))
	b.cursor = min(at, b.cursor)
}

// character returns the size and width of what a reader takes for one character.
func (b *buffer) character(at int) (size, width int) {
	if b.text[at] == '\t' {
		return 1, len(tabSpaces)
	}
	cluster, width := ansi.FirstGraphemeCluster(b.text[at:], ansi.GraphemeWidth)
	return len(cluster), width
}

func (b *buffer) next(at int) int {
	if at == len(b.text) {
		return at
	}
	size, _ := b.character(at)
	return at + size
}

func (b *buffer) previous() int {
	at := b.lineStart(max(0, b.cursor-1))
	for next := b.next(at); next < b.cursor; next = b.next(at) {
		at = next
	}
	return at
}

func (b *buffer) lineStart(at int) int { return bytes.LastIndexByte(b.text[:at], '\n') + 1 }

func (b *buffer) lineEnd() int {
	rest, _, _ := bytes.Cut(b.text[b.cursor:], []byte("\n"))
	return b.cursor + len(rest)
}

func (b *buffer) wordStart() int {
	return len(bytes.TrimRightFunc(bytes.TrimRightFunc(b.text[:b.cursor], unicode.IsSpace), isNotSpace))
}

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }

// layout breaks the text into rows, between words where it can. It returns where each starts, and the cursor's row.
func (b *buffer) layout(width int) (starts []int, cursorRow int) {
	starts = []int{0}
	for at, used, word := 0, 0, 0; at < len(b.text); {
		size, columns := b.character(at)
		switch {
		case b.text[at] == '\n':
			at, used = at+1, 0
			starts = append(starts, at)
		case used > 0 && used+columns > width:
			if word > starts[len(starts)-1] {
				at = word
			}
			starts, used = append(starts, at), 0
		default:
			if used += columns; b.text[at] == ' ' {
				word = at + size
			}
			at += size
		}
	}
	after, _ := slices.BinarySearch(starts, b.cursor+1)
	return starts, after - 1
}

// shown returns a part of one row as it appears.
func (b *buffer) shown(from, to int) string {
	return strings.ReplaceAll(strings.TrimSuffix(string(b.text[from:to]), "\n"), "\t", tabSpaces)
}

func (b *buffer) moveRows(by, width int) {
	starts, row := b.layout(width)
	column := ansi.StringWidth(b.shown(starts[row], b.cursor))
	row = max(0, min(row+by, len(starts)-1))
	for b.cursor = starts[row]; b.cursor < len(b.text); {
		size, columns := b.character(b.cursor)
		if column -= columns; column < 0 || row+1 < len(starts) && b.cursor+size == starts[row+1] {
			return
		}
		b.cursor += size
	}
}
