package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"murmur8/internal/run"
)

var (
	events = []run.Event{
		{Kind: run.Finished, Persona: "Alex", Text: "8 rules", Past: true},
		{Kind: run.Warning, Text: "old news", Past: true},
		{Kind: run.Skipped, Persona: "Cass", Text: "technical"},
		{Kind: run.Began, Persona: "Nigel", Text: "writing tests"},
		{Kind: run.Retried, Persona: "Nigel", Text: "no test for:\nR3"},
		{Kind: run.Tested, Text: "12 fail", Tests: &run.Tally{Red: 12}},
		{Kind: run.Finished, Persona: "Nigel", Text: "12 tests"},
		{Kind: run.Spent, Cost: 0.42},
		{Kind: run.Warning, Text: "\x1b[2Jslow suite"},
		{Kind: run.Began, Persona: "Codey", Text: "coding"},
		{Kind: run.Activity, Persona: "Codey", Text: "Edit 借阅.go"},
	}
	commit = run.Question{Kind: "commit", HasPatch: true, Text: "Commit?", Choices: []string{"commit", "abort"}}
)

func TestLinesInAPipe(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	v := NewView(&out, "title", 0)
	for _, e := range events {
		v.Show(e)
	}
	v.Close()
	v.Close()
	equal(t, out.String(), ` } Cass — skipped: technical
  } Nigel — writing tests
  ↻ Nigel — retrying: no test for:
      R3
· 12 fail
  ✓ Nigel — 12 tests
! Warning: slow suite
   } Codey — coding
`)
}

func TestABlockedOutputStallsNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	r, w := io.Pipe()
	v := NewView(w, "", 0)
	var senders sync.WaitGroup
	for range 200 {
		senders.Go(func() { v.Show(run.Event{Kind: run.Note, Text: "n"}) })
	}
	senders.Wait()
	go func() {
		v.Close()
		w.Close()
	}()
	got, _ := io.ReadAll(r)
	equal(t, string(got), strings.Repeat("· n\n", 200))
}

func TestBoard(t *testing.T) {
	t.Parallel()
	b := board{title: "pay", elapsed: time.Hour}
	equal(t, b.footer(false), "1h00m")
	for _, e := range events[:5] {
		b.apply(e)
	}
	b.advance(65 * time.Second)
	b.apply(run.Event{Kind: run.Activity, Text: "running tests"})
	equal(t, strings.Join(b.frame(false, 80, 24), "\n"), `
pay
✓ Alex          8 rules
– Cass          skipped: technical
⠋ Nigel  1m05s  retrying: no test for:
· Codey         waiting
1h01m · ⠋ running tests`)
	for _, e := range events[5:] {
		b.apply(e)
	}
	for width := range 60 {
		for _, line := range b.frame(true, width, 24) {
			if ansi.StringWidth(line) > width {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
	}
}

func TestOnlyAWholeValidLineIsAnAnswer(t *testing.T) {
	t.Parallel()
	in, keys, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	var out strings.Builder
	p := NewPerson(in, &out, nil, func() (string, error) { return "", errors.New("git failed") })

	ended, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := p.Ask(ended, commit); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("after the context ended: %v", err)
	}
	_, _ = keys.WriteString("\nmaybe\nd\n A \r\nd\ncommit")
	keys.Close()
	answer, _ := p.Ask(t.Context(), commit)
	equal(t, answer, "abort")
	answer, _ = p.Ask(t.Context(), run.Question{Text: "Why?", Open: true})
	equal(t, answer, "d")
	if _, err := p.Ask(t.Context(), commit); !errors.Is(err, io.EOF) {
		t.Errorf("at the end of input: %v", err)
	}
	for _, want := range []string{`"maybe" is not one of the choices`, "git failed"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q lacks %q", out.String(), want)
		}
	}
}
