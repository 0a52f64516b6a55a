package tui

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func TestMarkdownLayout(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"## Scope\nA **bold** `word` that must be wrapped":             "## Scope\n\nA bold `word` that must\nbe wrapped",
		"3. one that is long enough to wrap\n   - two\n\n> said\n> so": "3. one that is long\n   enough to wrap\n   • two\n\n│ said\n│ so",
		"|Id|Rule|\n|-|-|\n|R1|借 is long enough to be wrapped|":        "Id  Rule\n──  ────────────────────\nR1  借 is long enough to\n    be wrapped",
		"```go\n\tx := *p\n```":                                        "  go\n      x := *p",
	} {
		equal(t, renderMarkdown(text, false, 24), want)
	}
}

func TestMarkdownHidesNothing(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"<div>\n<!-- note -->\n</div>", "Use <slug> &amp; <b>", "[a](http://b 'c') ![d](e)", "[a]: http://b",
		"__init__ 2*3*4 2**3**4 src/**/*.go lib/**/x", "|a|\n|-|\n|b|c|",
	} {
		equal(t, renderMarkdown(text, true, 80), text)
	}
}

func TestMarkdownColours(t *testing.T) {
	t.Parallel()
	equal(t, renderMarkdown("**a `b` c d**\n```diff\n-x\n+y\n```", true, 6),
		"\x1b[1ma \x1b[m\x1b[1;36mb\x1b[m\x1b[1m c\x1b[m\n\x1b[1md\x1b[m\n\n  \x1b[31m-x\x1b[m\n  \x1b[32m+y\x1b[m")
}

func TestMarkdownInAPipe(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	Markdown(&out, "\uFEFF# A\r\n**b**\x1b[2J")
	equal(t, out.String(), "# A\n**b**\n")
}

func TestMarkdownKeepsEveryLetterWithinTheWidth(t *testing.T) {
	t.Parallel()
	parts := []string{"x", "xxxxxxxxxxxxxxxxxxxxx", "借", " ", "\t", "\n", "\n\n", "# ", "- ", "1. ", "> ", "*", "**", "`", "\n```", "|", "\n|x|x|\n|-|-|\n", "<", ">", "[", "]: ", `\`, "---"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 16).Draw(t, "parts"), "")
		got := renderMarkdown(text, true, 50)
		for line := range strings.Lines(got) {
			if ansi.StringWidth(line) > 50 {
				t.Errorf("too wide: %q", line)
			}
		}
		if strings.Count(got, "x") != strings.Count(text, "x") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
