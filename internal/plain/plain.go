// Package plain keeps anyone's text as text, in a terminal, a line or a command.
package plain

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// EscapeSequence matches only whole sequences, so that a stray escape cannot swallow the text after it.
var EscapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x1b](?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\a\x1b\n]*(?:\a|\x1b\\)|[()][0-~])`)
})

// Clean makes anyone's text safe for a terminal. It removes escape sequences,
// control characters other than newline and tab, and marks that reorder text.
func Clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = EscapeSequence().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, text)
}

// OneLine cleans text and folds all its white space into single spaces.
func OneLine(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

// FirstLine is the first line that has text, cleaned.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return OneLine(line)
}

// ShellWord makes text one word of a shell line.
func ShellWord(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\r\n'\"`$&|;<>()*?[]{}\\!#~=") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
