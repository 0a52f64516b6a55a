package tui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"murmur8/internal/plain"
	"murmur8/internal/proc"
	"murmur8/internal/run"
)

type person struct {
	keyboard *keyboard
	out      io.Writer
	view     View
	diff     func() (string, error)
	turn     chan struct{} // held while a question is on screen
}

// NewPerson asks questions on a terminal, pausing view meanwhile. Diff gives
// the change that a question is about. Either may be nil. Questions from
// several goroutines take turns.
func NewPerson(in *os.File, out io.Writer, view View, diff func() (string, error)) run.Person {
	return &person{keyboard: &keyboard{file: in}, out: out, view: view, diff: diff, turn: make(chan struct{}, 1)}
}

func (p *person) Ask(ctx context.Context, q run.Question) (answer string, err error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	v, ok := p.view.(interface{ whilePaused(func()) })
	if !ok {
		return p.ask(ctx, q)
	}
	v.whilePaused(func() { answer, err = p.ask(ctx, q) })
	return answer, err
}

func (p *person) ask(ctx context.Context, q run.Question) (string, error) {
	q.HasPatch = q.HasPatch && p.diff != nil
	p.present(q)
	for {
		text, err := p.read(ctx, q)
		if err != nil {
			return "", err
		}
		unsent(q.Unsent).forget()
		answer, err := interpret(q, text)
		switch {
		case err != nil:
		case q.HasPatch && answer == "/diff":
			err = p.showDiff()
		case q.Draft != "" && answer == "/show":
			err = p.showDraft(q.Draft)
		case q.Draft != "" && isEdit(answer):
			if err = p.editDraft(ctx, q.Draft); err == nil {
				return answer, nil
			}
		default:
			return answer, nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err != nil && strings.TrimSpace(text) != "" {
			fmt.Fprintln(p.out, plain.Clean(err.Error()))
		}
	}
}

// interpret is Match, and knows the commands that only a terminal offers.
func interpret(q run.Question, text string) (string, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	edit := slices.IndexFunc(q.Choices, isEdit)
	switch {
	case q.HasPatch && (word == "/diff" || word == "diff" || word == "d"):
		return "/diff", nil
	case q.Draft != "" && (word == "/show" || word == "show"):
		return "/show", nil
	case edit >= 0 && isEdit(word):
		return q.Choices[edit], nil
	}
	return q.Match(text)
}

func isEdit(choice string) bool { return choice == "/edit" || choice == "edit" }

func (p *person) present(q run.Question) {
	fmt.Fprintln(p.out)
	if q.Open {
		Markdown(p.out, q.Text)
		fmt.Fprintln(p.out)
		return
	}
	prose, patch := q.Text, ""
	if at := regexp.MustCompile(`(?m)^(diff --git |--- .*\n\+\+\+ |@@ -\d)`).FindStringIndex(prose); at != nil {
		prose, patch = prose[:at[0]], prose[at[0]:]
	} else {
		prose = strings.TrimRight(prose, "\n") + "\n"
	}
	fmt.Fprint(p.out, plain.Clean(prose))
	Diff(p.out, strings.TrimRight(patch, "\n"))
}

func (p *person) read(ctx context.Context, q run.Question) (string, error) {
	if q.Open && takesEscapes(p.out) && IsTerminal(p.keyboard.file) {
		e := editor{keyboard: p.keyboard, out: p.out, painter: painterFor(p.out), unsent: unsent(q.Unsent)}
		return e.read(ctx, hint(q), func(text string) error {
			_, err := interpret(q, text)
			return err
		})
	}
	text, err := p.readLines(ctx, q)
	if ctx.Err() != nil && !q.Open {
		_, _ = p.typedAhead() // half an answer must not reach the next question
	}
	if err != nil {
		fmt.Fprintln(p.out)
	}
	return text, err
}

// hint lists what can be answered.
func hint(q run.Question) string {
	choices, separator, diff := slices.Clone(q.Choices), " / ", "d for the full diff"
	if q.Open {
		separator, diff = " · ", "/diff"
	}
	if q.Draft != "" {
		choices = append(choices, "/show")
	}
	if q.HasPatch {
		choices = append(choices, diff)
	}
	return plain.OneLine(strings.Join(choices, separator))
}

func (p *person) showDiff() error {
	diff, err := p.diff()
	if err != nil {
		return fmt.Errorf("cannot show the diff: %w", err)
	}
	Diff(p.out, diff)
	return nil
}

func (p *person) showDraft(path string) error {
	draft, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot show the draft: %w", err)
	}
	p.present(run.Question{Open: true, Text: string(draft)})
	return nil
}

// editDraft does not use proc.Run, since only the foreground process group may read the terminal.
func (p *person) editDraft(ctx context.Context, path string) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	args := proc.Shell(editor+` "$1"`, path)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.keyboard.file, p.out, p.out
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	defer p.keyboard.keepMode()() // an editor that is killed leaves its own behind
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor (%s) failed: %w. Choose another with VISUAL or EDITOR", editor, err)
	}
	return nil
}
