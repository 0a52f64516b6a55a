package tui

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"murmur8/internal/run"
)

func TestBatchLinesInAPipe(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	v := NewBatchView(&out, []string{"pay"})
	v.Mark("pay", "running", "")
	v.Mark("pay", "running", "")
	for _, e := range append(events[:6:6], run.Event{Kind: run.Note, Text: "for the log"}) {
		v.Feature("pay")(e)
	}
	v.Mark("pay", "waiting", "\x1b[2JCommit?\nmore")
	v.Mark("pay", "waiting", "for shelf")
	v.Show(run.Event{Kind: run.Activity, Text: "testing"})
	v.Show(run.Event{Kind: run.Note, Text: "merged 2"})
	v.Close()
	equal(t, regexp.MustCompile(`(?m)^\[\d\d:\d\d:\d\d\]`).ReplaceAllString(out.String(), "[]"), `[] pay: running
[] pay: } Cass — skipped: technical
[] pay: } Nigel — writing tests
[] pay: ↻ Nigel — retrying: no test for:
[] pay:     R3
[] pay: · 12 fail
[] pay: waiting: Commit?
[] pay: waiting: for shelf
[] murm: · merged 2
`)
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	equal(t, timedLines()(update{at: noon, slug: "pay", mark: mark{state: "merged"}}), "[10:00:00] pay: merged\n")
}

func TestBatchBoard(t *testing.T) {
	t.Parallel()
	var start time.Time
	b := newBatchBoard([]string{"hours", "kiosk", "借阅", "pay", "shelf-map"}, start)
	for _, u := range []update{
		{at: start, slug: "hours", mark: mark{state: "running"}},
		{at: start, slug: "pay", mark: mark{state: "running"}},
		{at: start.Add(7 * time.Second), slug: "hours", mark: mark{state: "merged"}},
		{slug: "hours", event: run.Event{Kind: run.Spent, Cost: 1}},
		{slug: "借阅", mark: mark{"waiting", "for pay"}},
		{at: start.Add(time.Minute), slug: "shelf-map", mark: mark{state: "merging"}},
		{event: run.Event{Kind: run.Activity, Text: "testing the merge"}},
	} {
		equal(t, b.take(u, false), "")
	}
	above := ""
	for _, e := range events {
		above += b.take(update{slug: "pay", event: e}, false)
	}
	equal(t, above, "pay: ↻ Nigel — retrying: no test for:\npay:     R3\npay: ! Warning: slow suite\n")
	b.now = start.Add(65 * time.Second)
	equal(t, strings.Join(b.frame(false, 72, 8), "\n"), `
✓ hours      merged                                         $1.00     7s
· kiosk      queued
? 借阅       waiting: for pay
⠋ pay        Codey — Edit 借阅.go           12 red 0 green  $0.42  1m05s
⠋ shelf-map  merging                                                  5s
⠋ testing the merge
1 running, 1 merging, 1 waiting, 1 queued, 1 merged · $1.42 · 1m05s`)
	equal(t, strings.Join(b.frame(false, 40, 7), "\n"), `
⠋ pay        Codey — Edit 借阅.go  1m05s
⠋ shelf-map  merging                  5s
… and 3 more
⠋ testing the merge
1 running, 1 merging, 1 waiting, 1 queu…
$1.42 · 1m05s`)
	for width := range 90 {
		for _, line := range b.frame(true, width, width%10) {
			if ansi.StringWidth(line) > width {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
	}
	b.take(update{at: b.now, slug: "shelf-map", mark: mark{"conflict", "in go.mod"}}, false)
	equal(t, b.activity, "")
	b.end()
	if last := strings.Join(b.frame(false, 80, 3), "\n"); !strings.Contains(last, "kiosk") || !strings.Contains(last, "stopped: Codey") {
		t.Errorf("the last frame lacks a feature:\n%s", last)
	}
}

func TestAQuestionAnsweredElsewhereMakesWayForTheNext(t *testing.T) {
	m := openTerminal(t, "xterm", "1")
	v := NewBatchView(m.tty, []string{"pay", "map"})
	defer v.Close()
	v.Mark("pay", "waiting", "Commit?")
	m.await("waiting: Commit?")
	p := NewPerson(m.tty, m.tty, v, nil)
	answers := make(chan string)
	ask := func(ctx context.Context, q run.Question) {
		answer, err := p.Ask(ctx, q)
		if errors.Is(err, context.Canceled) {
			answer = "withdrawn"
		}
		answers <- answer
	}
	first, withdraw := context.WithCancel(t.Context())
	go ask(first, commit)
	m.await("abort > ")
	m.press("comm", "> comm")

	second, withdrawSecond := context.WithCancel(t.Context())
	go ask(second, run.Question{Text: "Never shown"})
	withdrawSecond()
	equal(t, <-answers, "withdrawn")
	v.Feature("map")(run.Event{Kind: run.Warning, Text: "meanwhile"})
	withdraw()
	equal(t, <-answers, "withdrawn")
	m.await("map: ! Warning: meanwhile")

	go ask(t.Context(), run.Question{Text: "Why?", Open: true})
	m.await("Enter sends")
	m.write(m.keys, "because\r")
	equal(t, <-answers, "because")
	v.Mark("pay", "merged", "")
	m.await("1 queued, 1 merged")
	equal(t, regexp.MustCompile(`Never shown|\x1b\[[\d;]*m`).FindString(m.raw), "")
}
