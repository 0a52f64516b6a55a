package tui

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"murmur8/internal/plain"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("# x\n1. **x** `x`\n   > *x*\n\n|x|借|\n|-|-|\n|x|<b>|\n\n```diff\n-x\n```\n[x](x)\x1b[2J", uint8(20))
	ownTag := regexp.MustCompile(`</?(?:p|h3|ul|ol|li|em|strong|code|pre|blockquote|br|hr|table|thead|tbody|tr|th|td)(?: (?:start|class)="[^"<>]*")?>`)
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		if page := MarkdownHTML(text, 3); strings.Contains(ownTag.ReplaceAllString(page, ""), "<") {
			t.Errorf("markup got into the page: %q", page)
		}
		text = plain.Clean(text)
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("not clean: %q", text)
		}
		if shown := renderMarkdown(text, true, int(width)); strings.Count(shown, "x") != strings.Count(text, "x") {
			t.Errorf("%q is shown as %q", text, shown)
		}
	})
}

func FuzzKeys(f *testing.F) {
	f.Add("a 借👩‍💻\n\tb\x1b[A\x1b[D\x7f\x17\x19\x1b[200~c\r\x1b[201~\x1b[B\x0b", uint8(5))
	f.Fuzz(func(t *testing.T, typed string, width uint8) {
		var b buffer
		for _, key := range keyPattern().FindAllString(typed, 200) {
			b.press(key, 1+int(width))
			if !utf8.Valid(b.text[:b.cursor]) || !utf8.Valid(b.text[b.cursor:]) || strings.ContainsRune(string(b.text), ansi.ESC) {
				t.Fatalf("%q left %q with the cursor at %d", key, b.text, b.cursor)
			}
		}
	})
}
