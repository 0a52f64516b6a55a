package tui

import (
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func TestEditingKeys(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"a👩‍💻\x7f":                       "a|",
		"one two\x17\x01\x19":            "two|one ",
		"one\ntwo\x1b[D\x1b[A":           "on|e\ntwo",
		"a\nlong\x1b[A\x0b":              "a|long",
		"one two\x1bb\x15\x1bf":          "two|",
		"wrapped in rows\x1b[A":          "wrapped| in rows",
		"a\nb\x18\x18\x19":               "a\nb|",
		"a\x1b[?62;4c\x1b]11;rgb:0\a":    "a|",
		"\x1b[200~\x03a\r\n\tb\x1b[201~": "a\n\tb|",
	} {
		var b buffer
		for _, key := range keyPattern().FindAllString(keys, -1) {
			b.press(key, 9)
		}
		b.insert("|")
		equal(t, string(b.text), want)
	}
}

func TestAnyKeysLeaveWholeCharactersInRowsThatFit(t *testing.T) {
	t.Parallel()
	keys := []string{"ab", " ", "借", "👩‍💻", "\t", "\n", "\x7f", "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x01", "\x05", "\x0b", "\x15", "\x17", "\x19", ctrlD}
	rapid.Check(t, func(t *rapid.T) {
		var b buffer
		width := rapid.IntRange(4, 12).Draw(t, "width")
		for _, key := range rapid.SliceOf(rapid.SampledFrom(keys)).Draw(t, "keys") {
			b.press(key, width)
		}
		starts, _ := b.layout(width)
		for i, end := range append(starts[1:], len(b.text)) {
			if row := b.shown(starts[i], end); ansi.StringWidth(row) > width || !utf8.ValidString(row) {
				t.Errorf("bad row %q", row)
			}
		}
	})
}
