// Package proc runs child processes that cannot outlive their caller.
package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a child has between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// Spec describes one child process.
type Spec struct {
	Args           []string // the program and its arguments
	Dir            string
	Env            []string // added to this process's environment
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// EndMark names a file that is touched when the child ends, even if this
	// process is killed. Whatever changed later was not the child's doing.
	EndMark string
}

// Shell returns the arguments that run a command line, with args as "$@".
func Shell(line string, args ...string) []string {
	return append([]string{"/bin/sh", "-c", line, "sh"}, args...)
}

// Run runs the child to its end, then ends everything that it started.
// A non-zero exit is a result. The error is for a child that could not start,
// or is the context's cause when the context ended it.
func Run(ctx context.Context, spec Spec) (exitCode int, err error) {
	guard, err := startGuard(cmp.Or(spec.EndMark, os.DevNull))
	if err != nil {
		return 0, err
	}
	defer guard.release()

	tag := ownerTag(ctx) + rand.Text()
	cmd := exec.CommandContext(ctx, spec.Args[0], spec.Args[1:]...)
	cmd.Dir = spec.Dir
	cmd.Env = append(append(cmd.Environ(), spec.Env...), tag)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = spec.Stdin, spec.Stdout, spec.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.group()}
	cmd.Cancel = func() error { return syscall.Kill(-guard.group(), syscall.SIGTERM) }
	cmd.WaitDelay = grace
	err = cmd.Run()
	killTagged(tag)

	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case errors.As(err, &exit):
		return exit.ExitCode(), nil
	case errors.Is(err, exec.ErrWaitDelay): // it left a grandchild holding the pipes
		return 0, nil
	}
	return 0, err
}

// A guard leads the child's process group and kills it when a pipe closes.
// The kernel closes that pipe however this process ends, kill -9 included.
type guard struct {
	cmd      *exec.Cmd
	lifeline io.Closer
}

func startGuard(endMark string) (*guard, error) {
	args := Shell(`trap '' INT TERM HUP; read -r _; echo ended >"$1"; kill -KILL 0`, endMark)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a process guard: %w", err)
	}
	return &guard{cmd, lifeline}, nil
}

func (g *guard) group() int { return g.cmd.Process.Pid }

func (g *guard) release() {
	_ = g.lifeline.Close()
	_ = g.cmd.Wait() // it always ends by its own SIGKILL
	_ = syscall.Kill(-g.group(), syscall.SIGKILL)
}
