package tui

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func equal(t rapid.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%q\nwant:\n%q", got, want)
	}
}

func TestClean(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\x1b[31mred\x1b[0m\r\n\t借 👩‍💻":    "red\n\t借 👩‍💻",
		"a\x1b]0;title\ab\x1bPq\x1b\\c":    "abc",
		"a\x1b]never ended":                "a]never ended",
		"a\b\u009b2J\u202e\x00\x7f\x9bend": "a2J\uFFFDend",
	} {
		equal(t, Clean(text), want)
	}
}

func TestCleanLeavesNoControls(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		got := Clean(string(rapid.SliceOf(rapid.SampledFrom([]byte("\x1b[]0m\a\\\r\xc2\x9bx"))).Draw(t, "text")))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("unsafe: %q", got)
		}
	})
}

func TestTable(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	Table(&out, []string{"Slug", "State"}, [][]string{{"用户登录", "\x1b[2Jdone"}, {"a\nb"}, {"c", "d", "e"}})
	equal(t, out.String(), "Slug      State\n用户登录  done\na b\nc         d      e\n")
}

func TestDiffHidesNothing(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	Diff(&out, "@@ -1 +1 @@\n+a\x1b]0;hidden()\a\r\n")
	equal(t, out.String(), "@@ -1 +1 @@\n+a␛]0;hidden()\n")
}
