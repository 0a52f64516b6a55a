package plain

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestClean(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\x1b[31mred\x1b[0m\r\n\t借 👩‍💻":    "red\n\t借 👩‍💻",
		"a\x1b]0;title\ab\x1bPq\x1b\\c":    "abc",
		"a\x1b]never ended":                "a]never ended",
		"a\b\u009b2J\u202e\x00\x7f\x9bend": "a2J\uFFFDend",
	} {
		if got := Clean(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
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

func TestAShellReadsAWordBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a '\"$`\\\n*~#;é"))).Draw(t, "text")
		if got, err := exec.Command("sh", "-c", "printf %s "+ShellWord(text)).Output(); err != nil || string(got) != text {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}
