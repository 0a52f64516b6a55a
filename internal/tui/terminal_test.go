package tui

import (
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// A terminal is a real pseudo-terminal and all that was written to it.
type terminal struct {
	t         *testing.T
	keys, tty *os.File
	output    chan string
	raw       string
}

func openTerminal(t *testing.T, name, noColor string) *terminal {
	t.Setenv("TERM", name)
	t.Setenv("NO_COLOR", noColor)
	keys, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tty.Close()
		keys.Close()
	})
	output := make(chan string, 1024)
	go func() {
		buffer := make([]byte, 4096)
		for {
			n, err := keys.Read(buffer)
			if err != nil {
				return
			}
			output <- string(buffer[:n])
		}
	}()
	return &terminal{t: t, keys: keys, tty: tty, output: output}
}

// screen replays the output, scrollback included. Lines are only ever rewritten whole, so columns do not matter.
func (m *terminal) screen() string {
	lines, row := []string{""}, 0
	for _, part := range regexp.MustCompile(`\x1b\[[?\d;]*[A-Za-z]|[\r\n]|[^\x1b\r\n]+`).FindAllString(m.raw, -1) {
		switch {
		case part == "\n":
			if row++; row == len(lines) {
				lines = append(lines, "")
			}
		case part == ansi.EraseScreenBelow:
			lines = append(lines[:row], "")
		case part == ansi.EraseLineRight:
			lines[row] = ""
		case part[0] == ansi.ESC && strings.HasSuffix(part, "A"):
			n, _ := strconv.Atoi(part[2 : len(part)-1])
			row -= max(n, 1)
		default:
			lines[row] += plain.Clean(part)
		}
	}
	return strings.Join(lines, "\n")
}

func (m *terminal) await(text string) {
	m.t.Helper()
	deadline := time.After(30 * time.Second)
	for len(m.output) > 0 || !strings.Contains(m.screen(), text) {
		select {
		case more := <-m.output:
			m.raw += more
		case <-deadline:
			m.t.Fatalf("never saw %q in:\n%s", text, m.screen())
		}
	}
}

func (m *terminal) write(to *os.File, text string) {
	if _, err := to.WriteString(text); err != nil {
		m.t.Fatal(err)
	}
}

func TestLiveViewAroundAQuestion(t *testing.T) {
	m := openTerminal(t, "xterm", "")
	before, _ := term.GetState(int(m.tty.Fd()))
	v := NewView(m.tty, "pay", 2*time.Hour)
	for _, e := range events {
		v.Show(e)
	}
	m.await("Edit 借阅.go")
	if during, _ := term.GetState(int(m.tty.Fd())); !reflect.DeepEqual(before, during) {
		t.Error("the view changed the terminal's mode")
	}

	answers := make(chan string)
	go func() {
		answer, _ := NewPerson(m.tty, m.tty, v, func() (string, error) { return "@@ -1 +1 @@\n+new\n", nil }).Ask(t.Context(), commit)
		answers <- answer
	}()
	m.await("diff > ")
	v.Show(run.Event{Kind: run.Note, Text: "meanwhile"})
	m.write(m.keys, "d\n")
	m.await("+new\ncommit / abort / d for the full diff > ")
	m.write(m.keys, "c\n")
	equal(t, <-answers, "commit")
	m.await("> c\n")
	v.Close()
	m.write(m.tty, "$ prompt")
	m.await("$ prompt")

	equal(t, regexp.MustCompile(`[ \d]\ds`).ReplaceAllString(m.screen(), "   "), `↻ Nigel — retrying: no test for:
    R3
· 12 fail
! Warning: slow suite

Commit?
commit / abort / d for the full diff > d
@@ -1 +1 @@
+new
commit / abort / d for the full diff > c
· meanwhile

pay
✓ Alex          8 rules
– Cass          skipped: technical
✓ Nigel         12 tests
■ Codey         stopped: coding
2h00m · 12 red 0 green · $0.42
$ prompt`)
	for _, want := range []string{"\x1b[32m+new", "\x1b[1;33m! Warning"} {
		if !strings.Contains(m.raw, want) {
			t.Errorf("no %q in the output", want)
		}
	}
}

func TestTerminalsThatWantLess(t *testing.T) {
	for _, c := range []struct{ term, noColor, shown, unwanted string }{
		{"xterm", "1", "stopped: coding", `\x1b\[[\d;]*m`},
		{"dumb", "", "} Codey — coding", `\x1b`},
	} {
		m := openTerminal(t, c.term, c.noColor)
		v := NewView(m.tty, "pay", 0)
		for _, e := range events {
			v.Show(e)
		}
		v.Close()
		m.await(c.shown)
		equal(t, regexp.MustCompile(c.unwanted).FindString(m.raw), "")
	}
}
