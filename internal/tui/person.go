package tui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"murmur8/internal/run"
)

type person struct {
	in   *bufio.Reader
	out  io.Writer
	view View
	diff func() (string, error)
	// reading is a read that outlived its question. The next question takes it over.
	reading chan typed
}

type typed struct {
	line string
	err  error
}

// NewPerson asks questions on a terminal, pausing view meanwhile. Diff gives
// the change that a question is about. Either may be nil.
func NewPerson(in *os.File, out io.Writer, view View, diff func() (string, error)) run.Person {
	return &person{in: bufio.NewReader(in), out: out, view: view, diff: diff}
}

func (p *person) Ask(ctx context.Context, q run.Question) (answer string, err error) {
	v, ok := p.view.(*view)
	if !ok {
		return p.ask(ctx, q)
	}
	v.whilePaused(func() { answer, err = p.ask(ctx, q) })
	return answer, err
}

func (p *person) ask(ctx context.Context, q run.Question) (string, error) {
	offersDiff := q.HasPatch && p.diff != nil
	prompt := oneLine(strings.Join(q.Choices, " / "))
	if offersDiff {
		prompt += " / d for the full diff"
	}
	prompt = painterFor(p.out).paint(bold, strings.TrimSpace(prompt+" >")) + " "
	fmt.Fprintf(p.out, "\n%s\n", strings.TrimRight(Clean(q.Text), "\n"))
	for {
		fmt.Fprint(p.out, prompt)
		line, err := p.readLine(ctx)
		if err != nil {
			fmt.Fprintln(p.out)
			return "", err
		}
		word := strings.ToLower(strings.TrimSpace(line))
		if offersDiff && (word == "d" || word == "diff") {
			p.showDiff()
			continue
		}
		answer, err := q.Match(line)
		if err == nil {
			return answer, nil
		}
		if word != "" {
			fmt.Fprintln(p.out, Clean(err.Error()))
		}
	}
}

func (p *person) showDiff() {
	diff, err := p.diff()
	if err != nil {
		fmt.Fprintln(p.out, "Cannot show the diff:", Clean(err.Error()))
		return
	}
	Diff(p.out, diff)
}

// readLine returns a whole line. Text that the end of input cuts short is not an answer.
func (p *person) readLine(ctx context.Context) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if p.reading == nil {
		p.reading = make(chan typed, 1)
		go func(result chan<- typed) {
			line, err := p.in.ReadString('\n')
			result <- typed{line, err}
		}(p.reading)
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case t := <-p.reading:
		p.reading = nil
		return t.line, t.err
	}
}
