package e2e

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
)

// A terminal is a command running in a real pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	tty    *os.File
	mu     sync.Mutex
	screen strings.Builder
	seen   int
}

func (s *shop) inTerminal(line string) *terminal {
	s.t.Helper()
	term := &terminal{t: s.t, cmd: s.command("export TERM=xterm-256color; " + line)}
	var err error
	if term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 50, Cols: 120}); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = term.tty.Close() })
	go func() {
		buffer := make([]byte, 4096)
		for n, err := term.tty.Read(buffer); err == nil; n, err = term.tty.Read(buffer) {
			term.mu.Lock()
			term.screen.Write(buffer[:n])
			term.mu.Unlock()
		}
	}()
	return term
}

func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

// expect waits for text to appear after whatever was last expected.
func (term *terminal) expect(text string) *terminal {
	term.t.Helper()
	if eventually(func() bool { return strings.Contains(term.output()[term.seen:], text) }) != nil {
		term.t.Fatalf("%q did not appear in:\n%s", text, term.output())
	}
	term.seen += strings.Index(term.output()[term.seen:], text) + len(text)
	return term
}

func (term *terminal) press(keys string) { _, _ = term.tty.WriteString(keys) }

func (term *terminal) wantExit(code int) {
	term.t.Helper()
	_ = term.cmd.Wait()
	if got := term.cmd.ProcessState.ExitCode(); got != code {
		term.t.Fatalf("exit code %d, want %d:\n%s", got, code, term.output())
	}
}

func TestARunInATerminal(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.script("alex", `honest | sed "s/judged by itself/judged $(printf '\033]0;owned\007')by itself/"`)

	// End of input is not consent, and Ctrl-C loses nothing.
	term := s.inTerminal("exec murmur8 implement bulk --describe Discounts")
	term.expect("approve / abort").press("\x04")
	term.wantExit(3)
	if strings.Contains(term.output(), "\x1b]0;") {
		t.Error("an agent's escape sequence reached the terminal")
	}
	term = s.inTerminal("exec murmur8 resume bulk")
	term.expect("approve / abort").press("\x03")
	term.wantExit(130)

	term = s.inTerminal("NO_COLOR=1 exec murmur8 resume bulk")
	term.expect("approve / abort").press("y\r")
	term.expect("~ src/cart.js").expect("full diff").press("d\r")
	term.expect("+const linePrice").expect("full diff").press("c\r")
	term.expect("Committed as").wantExit(0)
	if strings.Contains(term.output(), "\x1b[32m") {
		t.Error("colour despite NO_COLOR")
	}
	s.want("murmur8 logs bulk | grep -c 'Answer (terminal)'", "2")
}

const ready = "Enter sends"

func TestAConversationInATerminal(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.script("editor", `sed 's/pays less/saves money/' "$1" >"$WORK/edited" && cp "$WORK/edited" "$1"`)
	const start = `EDITOR="sh $WORK/editor.sh" exec murmur8 implement bulk --yes`

	// What was typed survives Ctrl-C.
	term := s.inTerminal(start)
	term.expect("What problem").expect(ready).press("Half a thought")
	term.expect("thought").press("\x03")
	term.wantExit(130)
	term = s.inTerminal(start)
	term.expect(ready).press("\x1b[200~, and\r/abort\rin a paste\x1b[201~")
	term.expect("in a paste").press("\r")

	term.expect("From how many").expect(ready).press("Ten\nDown\r")
	term.expect("pays less").expect(ready).press("/edit\r")
	for _, shown := range []string{"saves money", "Coupons", "Actors Involved", "rounded down", "judged by itself"} {
		term.expect(shown).expect(ready).press("yes\r")
	}
	term.expect("Committed as").wantExit(0)
	s.want(`grep -A3 'describes it' "$WORK/alex.1.prompt"`, "The user describes it:\nHalf a thought, and\n/abort\nin a paste")
	s.must("git show HEAD:$FEAT/FEATURE_SPEC.md | grep 'saves money'")
}

func TestARefinementInATerminal(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.must(implement)
	term := s.inTerminal("exec murmur8 refine bulk")
	term.expect("What needs to change?").expect(ready).press("Round up\r")
	term.expect("\x1b[32m+| R2").expect(ready).press("approve\r")
	term.expect("modified T-1.2").expect("proceed / abort").press("\r")
	term.expect("proceed / abort").press("proceed\r")
	term.expect("commit / abort").press("c\r")
	term.expect("Committed as").wantExit(0)
	s.want("git log -1 --format=%s", "refine(bulk): Round the discount up")
}
