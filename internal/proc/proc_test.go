package proc_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"murmur8/internal/proc"
	"murmur8/internal/testenv"
)

// Each script starts a grandchild that says "up" and then stays.
const (
	stubborn = `sh -c 'trap "" TERM; echo up; exec sleep 120' & `
	detached = `setsid sh -c 'trap "" TERM; echo up; exec sleep 120' & `
)

// TestMain doubles as the parent that the tests kill.
func TestMain(m *testing.M) {
	if script := os.Getenv("PARENT_SCRIPT"); script != "" {
		ctx := proc.WithOwner(context.Background(), os.Getenv("PARENT_OWNER"))
		_, _ = proc.Run(ctx, proc.Spec{Args: proc.Shell(script), Stdout: os.Stdout, EndMark: os.Getenv("PARENT_END_MARK")})
		return
	}
	m.Run()
}

// A family is the processes that share one stdout. The pipe ends when the
// last of them does, which a process id cannot tell of a zombie.
type family struct {
	stdout *os.File
	output *bufio.Reader
}

func newFamily(t *testing.T, script string) family {
	t.Helper()
	if strings.Contains(script, "setsid") {
		testenv.Program(t, "setsid")
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return family{w, bufio.NewReader(r)}
}

func (f family) awaitUp(t *testing.T) {
	t.Helper()
	if line, err := f.output.ReadString('\n'); line != "up\n" {
		t.Errorf("the grandchild said %q, %v", line, err)
	}
}

func (f family) awaitGone(t *testing.T) {
	t.Helper()
	f.stdout.Close()
	if _, err := io.ReadAll(f.output); err != nil {
		t.Fatalf("a descendant is still alive: %v", err)
	}
}

func TestRunPassesEverythingOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var stdout, stderr strings.Builder
	code, err := proc.Run(t.Context(), proc.Spec{
		Args: proc.Shell(`cat; echo "$1 $WORD"; basename "$PWD" >&2; exit 7`, "$(false) *"),
		Dir:  dir, Env: []string{"WORD=word"},
		Stdin: strings.NewReader("in "), Stdout: &stdout, Stderr: &stderr,
	})
	if code != 7 || err != nil || stdout.String() != "in $(false) * word\n" || stderr.String() != filepath.Base(dir)+"\n" {
		t.Errorf("got %d, %v, stdout %q, stderr %q", code, err, &stdout, &stderr)
	}
}

func TestMissingProgram(t *testing.T) {
	t.Parallel()
	if _, err := proc.Run(t.Context(), proc.Spec{Args: []string{"murmur8-no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestDescendantsEnd(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"ignoring SIGTERM": stubborn, "in a new session": detached} {
		t.Run(name+" on cancel", func(t *testing.T) {
			t.Parallel()
			f := newFamily(t, script)
			ctx, cancel := context.WithCancelCause(t.Context())
			interrupted := errors.New("interrupted")
			go func() {
				f.awaitUp(t)
				cancel(interrupted)
			}()
			if _, err := proc.Run(ctx, proc.Spec{Args: proc.Shell(script + "trap '' TERM; wait"), Stdout: f.stdout}); !errors.Is(err, interrupted) {
				t.Errorf("got %v, want the context's cause", err)
			}
			f.awaitGone(t)
		})
		t.Run(name+" on exit", func(t *testing.T) {
			t.Parallel()
			f := newFamily(t, script)
			stdin, release := io.Pipe()
			go func() {
				f.awaitUp(t)
				release.Close()
			}()
			// The grandchild also holds the pipe behind Stderr, which must not block Run.
			code, err := proc.Run(t.Context(), proc.Spec{Args: proc.Shell(script + "cat"), Stdin: stdin, Stdout: f.stdout, Stderr: io.Discard})
			if code != 0 || err != nil {
				t.Errorf("got %d, %v", code, err)
			}
			f.awaitGone(t)
		})
	}
}

// killParent runs the script under another process, and kills that with SIGKILL.
func killParent(t *testing.T, script, owner, endMark string) family {
	t.Helper()
	f := newFamily(t, script)
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "PARENT_SCRIPT="+script+"wait", "PARENT_OWNER="+owner, "PARENT_END_MARK="+endMark)
	parent.Stdout = f.stdout
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	f.awaitUp(t)
	if _, err := os.Stat(endMark); err == nil {
		t.Error("the end mark exists while the child runs")
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	return f
}

func TestKilledParentTakesItsChildren(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "end mark")
	killParent(t, stubborn, rand.Text(), mark).awaitGone(t)
	if _, err := os.Stat(mark); err != nil {
		t.Error(err)
	}
}

func TestKillOwnedEndsOnlyItsOwnStrays(t *testing.T) {
	t.Parallel()
	owner := rand.Text() + "-1"
	f := killParent(t, detached, owner, "")

	// This owner's name merely starts with the other's.
	code, err := proc.Run(proc.WithOwner(t.Context(), owner+"0"), proc.Spec{
		Args:  proc.Shell("cat"),
		Stdin: onRead(func() { proc.KillOwned(proc.WithOwner(t.Context(), owner)) }),
	})
	if code != 0 || err != nil {
		t.Errorf("another owner's child ended with %d, %v", code, err)
	}
	f.awaitGone(t)
}

// onRead is an empty input that acts while its reader is running.
type onRead func()

func (act onRead) Read([]byte) (int, error) {
	act()
	return 0, io.EOF
}

func TestEndMarkFollowsTheChild(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "mark")
	code, err := proc.Run(t.Context(), proc.Spec{Args: proc.Shell(`test ! -e "$1"`, mark), EndMark: mark})
	if code != 0 || err != nil {
		t.Errorf("the mark came before the child's end: %d, %v", code, err)
	}
	if _, err := os.Stat(mark); err != nil {
		t.Error(err)
	}
}
