package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"murmur8/internal/proc"
)

const (
	replyLimit = 32 << 20  // bytes in a reply, and in one line of output
	logLimit   = 256 << 20 // bytes of all output in one call, so that an agent in a loop cannot fill the disk
	stderrKept = 2000      // bytes of stderr quoted in a failure
)

func errTooLarge() error {
	return failf(Broken, "the agent's reply is over the limit of %d MB: have it write large files into the project instead", replyLimit>>20)
}

func errNotStarted(cause error) error {
	return failf(Broken, "the agent could not be started: %v", cause)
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

// A child is an agent's program. Its callbacks get each line, line ending
// included, one at a time. An error from either ends the program.
type child struct {
	args, env          []string
	stdin              string
	onStdout, onStderr func(line []byte) error // either may be nil
}

func (c child) run(ctx context.Context, req Request) (ending, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var mu sync.Mutex // stdout and stderr arrive on different goroutines
	printed := 0
	take := func(lines *lineWriter, p []byte) {
		mu.Lock()
		defer mu.Unlock()
		if printed += len(p); printed > logLimit {
			stop(failf(Broken, "the agent's output is over the limit of %d MB for one call, so it may be in a loop", logLimit>>20))
			return
		}
		if req.Log != nil {
			_, _ = req.Log.Write(p) // a lost log must not cost a reply that was paid for
		}
		if lines.onLine == nil {
			return
		}
		if err := lines.write(p); err != nil {
			stop(err)
		}
	}
	stdout, stderr := &lineWriter{onLine: c.onStdout}, &lineWriter{onLine: c.onStderr}
	var tail []byte
	code, err := proc.Run(ctx, proc.Spec{
		Args: c.args,
		Dir:  req.Dir,
		Env: slices.Concat([]string{
			"MURMUR8_FLOW=" + req.Flow,
			"MURMUR8_STAGE=" + strings.Join(req.Stages, ","),
			"MURMUR8_SLUG=" + req.Slug,
			"MURMUR8_ATTEMPT=" + strconv.Itoa(req.Attempt),
		}, req.Env, c.env),
		Stdin:  strings.NewReader(c.stdin),
		Stdout: sink(func(p []byte) { take(stdout, p) }),
		Stderr: sink(func(p []byte) {
			take(stderr, p)
			tail = append(tail, p...)
			tail = tail[max(0, len(tail)-stderrKept):]
		}),
		EndMark: req.EndMark,
	})
	if err == nil {
		err = stdout.flush()
	} else if !errors.Is(err, context.Cause(ctx)) {
		err = errNotStarted(err)
	}
	return ending{code, strings.TrimSpace(strings.ToValidUTF8(string(tail), ""))}, err
}

// A sink is a writer that never fails, so a child never blocks on its pipe.
type sink func([]byte)

func (s sink) Write(p []byte) (int, error) {
	s(p)
	return len(p), nil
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
	if len(w.line) == 0 {
		return nil
	}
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
