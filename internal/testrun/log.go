package testrun

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const (
	maxLine     = 1 << 10
	linesOfNote = 6 // a line that tells of a failure, and those after it
)

// A runLog takes a command's output, of any size, and keeps its end and the
// earlier lines that tell of a failure.
type runLog struct {
	mu        sync.Mutex
	line      []byte // the unfinished line
	tail      []string
	tailSize  int
	notable   strings.Builder
	following int
	lastWrite time.Time
}

func (l *runLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastWrite = time.Now()
	for part := range bytes.Lines(p) {
		if l.line = append(l.line, part...); len(l.line) > maxLine {
			l.line = slices.Concat(l.line[:maxLine/2], []byte("..."), l.line[len(l.line)-maxLine/2+3:])
		}
		if part[len(part)-1] == '\n' {
			l.push(string(l.line))
			l.line = l.line[:0]
		}
	}
	return len(p), nil
}

func (l *runLog) push(line string) {
	l.tail = append(l.tail, line)
	for l.tailSize += len(line); l.tailSize > maxOutput/2; l.tail = l.tail[1:] {
		old := l.tail[0]
		l.tailSize -= len(old)
		if l.notable.Len() > maxOutput/2-2*maxLine {
			continue
		}
		if len(those(mentionedIn(strings.ToLower(old)), "fail error panic exception assert")) > 0 || strings.HasPrefix(old, "not ok") {
			l.following = linesOfNote
		}
		if l.following > 0 {
			l.following--
			l.notable.WriteString(old)
		}
	}
}

func (l *runLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := strings.Join(l.tail, "") + string(l.line)
	if l.notable.Len() > 0 {
		text = l.notable.String() + elision[1:] + text
	}
	return clip(text, maxOutput)
}

var watcherPrompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^.*((waiting|watching) for (file )?changes|watch usage|press (q|h|w) to (quit|show)|\[finished running|^completed running ').*$`)
})

// waitingLine returns a watcher's prompt if the output ended with one at least
// quiet ago. A test that prints such words goes on to print something else.
func (l *runLog) waitingLine(quiet time.Duration) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.lastWrite) < quiet {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(ansi.Strip(strings.Join(l.tail, "")+string(l.line))), "\n")
	return strings.TrimSpace(watcherPrompt().FindString(strings.Join(lines[max(0, len(lines)-2):], "\n")))
}
