package tui

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func equal(t rapid.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%q\nwant:\n%q", got, want)
	}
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
