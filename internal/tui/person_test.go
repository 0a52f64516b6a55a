package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"murmur8/internal/run"
)

func section(t *testing.T) run.Question {
	dir := t.TempDir()
	return run.Question{
		Open: true, Text: "**Scope**", Choices: []string{"/approve", "/edit", "/abort"},
		Unsent: filepath.Join(dir, "unsent"), Draft: filepath.Join(dir, "a $draft.md"),
	}
}

// ask shows a question. The function that it returns waits for the answer, and checks that the terminal was put back.
func (m *terminal) ask(ctx context.Context, v View, q run.Question) func(want string, wantErr error) {
	m.t.Helper()
	before, _ := term.GetState(int(m.tty.Fd()))
	var answer string
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		answer, err = NewPerson(m.tty, m.tty, v, nil).Ask(ctx, q)
	}()
	if q.Open {
		m.await("Enter sends")
	} else {
		m.await("abort > ")
	}
	return func(want string, wantErr error) {
		m.t.Helper()
		select {
		case <-answered:
		case <-time.After(30 * time.Second):
			m.t.Fatalf("no answer after:\n%s", m.screen())
		}
		if answer != want || !errors.Is(err, wantErr) {
			m.t.Errorf("got %.200q, %v; want %.200q, %v", answer, err, want, wantErr)
		}
		m.write(m.tty, "(end)\n")
		m.await("(end)\n")
		after, _ := term.GetState(int(m.tty.Fd()))
		if !reflect.DeepEqual(before, after) || strings.Count(m.raw, ansi.SetModeBracketedPaste) != strings.Count(m.raw, ansi.ResetModeBracketedPaste) {
			m.t.Error("the terminal's mode was not restored")
		}
	}
}

func (m *terminal) press(keys, shown string) {
	m.t.Helper()
	m.write(m.keys, keys)
	m.await(shown)
}

func TestSeveralLinesStayInTheScrollback(t *testing.T) {
	m, q := openTerminal(t, "xterm", ""), section(t)
	answer := m.ask(t.Context(), nil, q)
	m.await("/approve · /edit · /abort · /show\n")
	m.press("one\x1b\rtwo\nthree\\\r", "  three\n")
	m.press("借x\x7f\r", "借")
	answer("one\ntwo\nthree\n借", nil)
	equal(t, m.screen(), "\nScope\n\n> one\n  two\n  three\n  借\n(end)\n")
	if _, err := os.Stat(q.Unsent); err == nil {
		t.Error("sent text is still kept")
	}
}

func TestAPasteIsOneAnswerAndWaitsForEnter(t *testing.T) {
	log := "/abort\n" + strings.Repeat("\tat 借 \\\n", 20_000) + strings.Repeat("x", 5000) + "\nlast\n"
	for _, c := range []struct{ name, term, text, start, newline, end string }{
		{"bracketed", "xterm", "log " + log, ansi.BracketedPasteStart, "\r", ansi.BracketedPasteEnd},
		{"unmarked", "xterm", "log " + log, "", "\r", ""},
		{"CRLF", "xterm", "a\nlast\n", "", "\r\n", ""},
		{"dumb", "dumb", "a\\\n\tb\nlast\n", "", "\r", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := openTerminal(t, c.term, "")
			answer := m.ask(t.Context(), nil, section(t))
			m.press(c.start+strings.ReplaceAll(c.text, "\n", c.newline)+c.end, map[string]string{"xterm": "last\n", "dumb": "last\n> "}[c.term])
			m.write(m.keys, "typed\r")
			answer(c.text+"typed", nil)
		})
	}
}

func TestARefusedAnswerIsKept(t *testing.T) {
	m := openTerminal(t, "xterm", "1")
	answer := m.ask(t.Context(), nil, section(t))
	m.press("/aprove\r", "> /aprove\n/aprove is not a command here")
	m.write(m.keys, "\x01\x1b[C\x1b[Cp\r")
	answer("/approve", nil)
	equal(t, m.screen(), "\nScope\n\n> /approve\n(end)\n")
}

func TestLeavingLosesNothing(t *testing.T) {
	q := section(t)
	m := openTerminal(t, "xterm", "")
	answer := m.ask(t.Context(), nil, q)
	m.press("half", "> half")
	if info, err := os.Stat(q.Unsent); err != nil || info.Mode() != 0o600 || info.Size() != 4 {
		t.Errorf("what is on screen is not kept privately: %v, %v", info, err)
	}
	m.write(m.keys, " a\x04\x03")
	answer("", context.Canceled)

	m = openTerminal(t, "xterm", "")
	ctx, cancel := context.WithCancel(t.Context())
	answer = m.ask(ctx, nil, q)
	m.press(" thought", "> half a thought")
	cancel()
	answer("", context.Canceled)

	m = openTerminal(t, "dumb", "")
	answer = m.ask(t.Context(), nil, q)
	m.press("and\\\r", "and\\\n> ")
	m.write(m.keys, "more\r")
	answer("half a thought\nand\nmore", nil)
	if strings.Contains(m.raw, "\x1b") {
		t.Errorf("escapes on a dumb terminal: %q", m.raw)
	}

	m = openTerminal(t, "xterm", "")
	answer = m.ask(t.Context(), nil, q)
	m.press("  \r", ">   ")
	m.write(m.keys, "\x15\x04")
	answer("", io.EOF)
}

func TestEarlyKeysAnswerNothing(t *testing.T) {
	m := openTerminal(t, "xterm", "")
	m.press("y\ry", "y\ny")
	q := commit
	q.Text = "- Changed:\n\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n"
	answer := m.ask(t.Context(), nil, q)
	m.write(m.keys, "a\r")
	answer("abort", nil)
	if !strings.Contains(m.raw, "\n- Changed:\r") || !strings.Contains(m.raw, "\x1b[31m-old") {
		t.Errorf("not just the diff is coloured: %q", m.raw)
	}

	m = openTerminal(t, "xterm", "")
	m.press("yes\r", "yes\n")
	answer = m.ask(t.Context(), nil, section(t))
	m.await("> yes")
	m.write(m.keys, ", but\r")
	answer("yes, but", nil)
}

func TestShowingAndEditingTheDraft(t *testing.T) {
	m, q := openTerminal(t, "xterm", ""), section(t)
	t.Setenv("EDITOR", "false")
	t.Setenv("VISUAL", `f() { stty -echo; test -f "$1" || { echo '# Title' >"$1"; exit 7; }; printf 'edit: '; read -r x; echo "$x" >>"$1"; }; f`)
	answer := m.ask(t.Context(), nil, q)
	m.press("/edit\r", "exit status 7. Choose another with VISUAL or EDITOR\n/approve")
	m.press("/show\r", "> /show\n\nTitle\n\n/approve")
	m.press("/edit\r", "> /edit\nedit: ")
	m.write(m.keys, "mine\r")
	answer("/edit", nil)
	draft, _ := os.ReadFile(q.Draft)
	equal(t, string(draft), "# Title\nmine\n")
}

func TestTheBoardStaysAwayBetweenQuestions(t *testing.T) {
	m := openTerminal(t, "xterm", "")
	l := newLive(m.tty, &board{title: "the board"})
	l.suspend(nil)
	l.draw(events[:1])
	l.suspend([]run.Event{{Kind: run.Note, Text: "noted"}})
	m.await("noted")
	if strings.Contains(m.raw, "the board") {
		t.Errorf("the board flashed: %q", m.raw)
	}

	v := NewView(m.tty, "pay", 0)
	defer v.Close()
	answer := m.ask(t.Context(), v, section(t))
	m.write(m.keys, "y\r")
	answer("/approve", nil)
	v.Show(run.Event{Kind: run.Began, Persona: "Alex", Text: "thinking"})
	m.await("thinking")
}
