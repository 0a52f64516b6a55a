package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"murmur8/internal/proc"
)

const (
	replyLimit = 32 << 20 // bytes in a reply, and in one line of output
	stderrKept = 2000     // bytes of stderr quoted in a failure
)

func errTooLarge() error {
	return failf(Broken, "the agent's reply is over the limit of %d MB: have it write large files into the project instead", replyLimit>>20)
}

// An ending is how an agent's process ended.
type ending struct {
	code   int
	stderr string // its last lines
}

func (e ending) String() string {
	how := fmt.Sprintf("exit code %d", e.code)
	if e.code < 0 {
		how = "killed by a signal"
	}
	if e.stderr == "" {
		return how
	}
	return how + ": " + e.stderr
}

// runChild runs an agent's program and hands each line of its stdout, line
// ending included, to onLine. An error from onLine ends the program.
func runChild(ctx context.Context, req Request, args []string, stdin string, onLine func([]byte) error) (ending, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	log := &sharedLog{w: req.Log}
	stdout := &lineWriter{onLine: onLine}
	var stderr []byte
	code, err := proc.Run(ctx, proc.Spec{
		Args: args,
		Dir:  req.Dir,
		Env: append([]string{
			"MURMUR8_FLOW=" + req.Flow,
			"MURMUR8_STAGE=" + strings.Join(req.Stages, ","),
			"MURMUR8_SLUG=" + req.Slug,
			"MURMUR8_ATTEMPT=" + strconv.Itoa(req.Attempt),
		}, req.Env...),
		Stdin: strings.NewReader(stdin),
		Stdout: sink(func(p []byte) {
			log.write(p)
			if err := stdout.write(p); err != nil {
				stop(err)
			}
		}),
		Stderr: sink(func(p []byte) {
			log.write(p)
			stderr = append(stderr, p...)
			stderr = stderr[max(0, len(stderr)-stderrKept):]
		}),
		EndMark: req.EndMark,
	})
	if err == nil {
		err = stdout.flush()
	} else if !errors.Is(err, context.Cause(ctx)) {
		err = failf(Broken, "the agent could not be started: %v", err)
	}
	return ending{code, strings.TrimSpace(strings.ToValidUTF8(string(stderr), ""))}, err
}

// A sink is a writer that never fails, so a child never blocks on its pipe.
type sink func([]byte)

func (s sink) Write(p []byte) (int, error) {
	s(p)
	return len(p), nil
}

// A sharedLog takes stdout and stderr, which arrive on different goroutines.
type sharedLog struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *sharedLog) write(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.w != nil {
		_, _ = l.w.Write(p) // a lost log must not cost a reply that was paid for
	}
}

// A lineWriter gathers pieces of text into whole lines.
type lineWriter struct {
	onLine func([]byte) error
	line   []byte
}

func (w *lineWriter) write(p []byte) error {
	for piece := range bytes.Lines(p) {
		if len(w.line)+len(piece) > replyLimit {
			return errTooLarge()
		}
		w.line = append(w.line, piece...)
		if piece[len(piece)-1] == '\n' {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *lineWriter) flush() error {
	line := w.line
	w.line = w.line[:0]
	return w.onLine(line)
}

// A replyText is the text of a reply so far.
type replyText struct{ strings.Builder }

func (t *replyText) add(text string) error {
	if t.Len()+len(text) > replyLimit {
		return errTooLarge()
	}
	t.WriteString(text)
	return nil
}

func (r Request) report(activity string) {
	if r.Activity != nil {
		r.Activity(activity)
	}
}

// reportBlock reports a line of the reply if it opens a file block.
func (r Request) reportBlock(line string) {
	if path, ok := openingTag(line); ok {
		r.report(phrase("writing", path))
	}
}

// phrase describes an action in one short line.
func phrase(verb, object string) string {
	const longest = 100
	text := []rune(strings.Join(strings.Fields(verb+" "+object), " "))
	if len(text) > longest {
		return string(text[:longest-1]) + "…"
	}
	return string(text)
}
