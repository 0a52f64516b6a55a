package tui

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"murmur8/internal/plain"
)

// How long input must pause before it counts as complete.
const (
	keyGap       = 20 * time.Millisecond  // nobody types this fast
	pasteGap     = 150 * time.Millisecond // a paste arrives in pieces
	bracketedGap = 3 * time.Second        // its end is marked, unless the mark is lost
)

// A keyboard reads only what has already arrived, so no read outlives its
// question to take keys from the next one, an editor or the shell.
type keyboard struct {
	file    *os.File
	pending []byte
}

// keepMode returns a function that puts the terminal back in its present mode.
func (k *keyboard) keepMode() (restore func()) {
	fd := int(k.file.Fd())
	state, err := term.GetState(fd)
	return func() {
		if err == nil {
			_ = term.Restore(fd, state)
		}
	}
}

// raw passes on each key as it is pressed, until restore is called.
func (k *keyboard) raw() (restore func(), err error) {
	restore = k.keepMode()
	_, err = term.MakeRaw(int(k.file.Fd()))
	return restore, err
}

// fill adds to pending, and reports whether anything came in time.
func (k *keyboard) fill(patience time.Duration) (bool, error) {
	fd := int(k.file.Fd())
	var ready unix.FdSet
	ready.Set(fd)
	// Poll does not work on the terminals of macOS.
	n, err := unix.Select(fd+1, &ready, nil, nil, new(unix.NsecToTimeval(patience.Nanoseconds())))
	if errors.Is(err, unix.EINTR) {
		return k.fill(patience)
	}
	if err != nil || n == 0 {
		return false, err
	}
	var chunk [4096]byte
	n, err = k.file.Read(chunk[:])
	if errors.Is(err, unix.EIO) { // the terminal has gone
		err = io.EOF
	}
	k.pending = append(k.pending, chunk[:n]...)
	return n > 0, err
}

// await returns once more input is pending.
func (k *keyboard) await(ctx context.Context) error {
	for ctx.Err() == nil {
		if came, err := k.fill(50 * time.Millisecond); came || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// gather reads until the input pauses, and reports whether anything came.
func (k *keyboard) gather(gap time.Duration) bool {
	before := len(k.pending)
	for came := true; came; {
		came, _ = k.fill(gap) // the next await meets the error again
	}
	return len(k.pending) > before
}

func (k *keyboard) take() string {
	text := string(k.pending)
	k.pending = nil
	return text
}

// typedAhead takes the input from before a question. Only a raw terminal gives up an unfinished line.
func (k *keyboard) typedAhead() (string, error) {
	if k.gather(0) {
		k.gather(pasteGap)
	}
	text, _, interrupted := strings.Cut(k.take(), ctrlC)
	if text = strings.TrimSpace(pastedText(text)); interrupted {
		return text, context.Canceled
	}
	return text, nil
}

// line returns a whole line. Text that the end of input cuts short is not one.
func (k *keyboard) line(ctx context.Context) (string, error) {
	for ctx.Err() == nil {
		if line, rest, whole := bytes.Cut(k.pending, []byte("\n")); whole {
			k.pending = rest
			return strings.TrimSuffix(string(line), "\r"), nil
		}
		if err := k.await(ctx); err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

var keyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\x1b\[200~.*?(?:\x1b\[201~|$)|` + plain.EscapeSequence().String() +
		`|\x1bO.|\x1b[^\x1b]|\r\n|[[:cntrl:]]|[^[:cntrl:]]+`)
})

// keys returns what a raw terminal sent in one go: control keys, runs of text
// and bracketed pastes. Enter can only be the last of them.
func (k *keyboard) keys(ctx context.Context) ([]string, error) {
	if err := k.await(ctx); err != nil {
		return nil, err
	}
	for k.gather(time.Millisecond); ctx.Err() == nil; k.gather(time.Millisecond) {
		if came, _ := k.fill(k.patience()); !came {
			break
		}
	}
	keys := keyPattern().FindAllString(k.take(), -1)
	// Input that goes on past an Enter was pasted into a terminal that does not say so.
	pasted := false
	for i, key := range keys {
		if pasted = pasted || key == "\r\n" || key == enter && i < len(keys)-1; pasted && key[0] == '\r' {
			keys[i] = "\n"
		}
	}
	return keys, nil
}

// patience is how long to wait for the rest of what is pending.
func (k *keyboard) patience() time.Duration {
	start := bytes.LastIndex(k.pending, []byte(ansi.BracketedPasteStart))
	end := bytes.LastIndex(k.pending, []byte(ansi.BracketedPasteEnd))
	tail := k.pending[max(0, end):]
	escape := tail[max(0, bytes.LastIndexByte(tail, ansi.ESC)):]
	switch {
	case start > end:
		return bracketedGap
	case bytes.Contains(tail[:len(tail)-1], []byte(enter)), len(tail) > 1000, !utf8.Valid(tail),
		escape[0] == ansi.ESC && len(bytes.TrimRight(escape, "[O0123456789;")) == 1:
		return pasteGap
	case bytes.HasSuffix(tail, []byte(enter)):
		return keyGap
	}
	return 0
}

// pastedText cleans input, in which a terminal writes each line end as a carriage return.
func pastedText(input string) string {
	return plain.Clean(strings.ReplaceAll(strings.ReplaceAll(input, "\r\n", "\n"), "\r", "\n"))
}
