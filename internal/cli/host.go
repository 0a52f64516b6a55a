package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"murmur8/internal/config"
	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// Claude Code cuts a shell command off after two minutes. When the exit code is
// not 0, as for a waiting run, it keeps only 10,000 characters of the output.
const (
	hostWait     = 90 * time.Second
	hostProgress = 2_000
	hostQuestion = 7_000
)

const detachedVariable = "MURMUR8_DETACHED"

func (a *app) hostFlags(cmd *cobra.Command) {
	a.wait = hostWait
	cmd.Flags().BoolVar(&a.hosted, "host", false, "for the slash commands: work detached, and say what the calling agent should do next")
	cmd.Flags().Func("wait", "how long to wait for a detached run, as a `TIME` (default 90s)", func(text string) (err error) {
		a.wait, err = config.ParseDuration(text)
		return err
	})
}

// mustDetach is true in the process that a host started, which may be cut off at any time.
func (a *app) mustDetach() bool { return a.hosted && !a.isDetached }

// detach runs this same command in a session of its own and passes on its outcome, or
// says that it is still running. The work goes on whatever becomes of this process.
func (a *app) detach(ctx context.Context, p *project, asJSON bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var outputs [2]*os.File
	for i := range outputs {
		if outputs[i], err = os.CreateTemp("", "murmur8-output-"); err != nil {
			return err
		}
		defer outputs[i].Close()
		_ = os.Remove(outputs[i].Name()) // it lasts as long as either process has it open
	}
	cmd := exec.Command(self, a.args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), detachedVariable+"=1"), &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(a.piped), outputs[0], outputs[1]
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for timeout := time.After(a.wait); ; timeout = time.After(100 * time.Millisecond) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-ended:
			copyEnd(a.stderr, outputs[1], hostProgress)
			copyEnd(a.stdout, outputs[0], 1<<30)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return exitCode(max(exit.ExitCode(), 1))
			}
			return err
		case <-timeout:
			states, _ := p.store.List()
			// A batch is older than its features' runs.
			for _, state := range slices.Backward(states) {
				if state.PID == cmd.Process.Pid && state.Status == run.Running {
					copyEnd(a.stderr, outputs[1], hostProgress)
					return a.report(p, state, asJSON)
				}
			}
		}
	}
}

func copyEnd(out io.Writer, file *os.File, most int64) {
	if info, err := file.Stat(); err == nil {
		_, _ = io.Copy(out, io.NewSectionReader(file, max(0, info.Size()-most), most))
	}
}

// await waits a while for a run that another process is working on.
func (a *app) await(ctx context.Context, p *project, state run.State, asJSON bool) error {
	ctx, cancel := context.WithTimeout(ctx, a.wait)
	defer cancel()
	_ = p.store.Await(ctx, state) // if time is up, it is reported as running
	state, err := p.store.Get(state.ID)
	if err != nil {
		return err
	}
	return a.report(p, state, asJSON)
}

// instructHost tells the calling agent its one next move. The slash commands hold no logic but to obey this.
func (a *app) instructHost(p *project, state run.State) error {
	var outcome strings.Builder
	if err := a.show(&outcome, p, state, false); err != nil {
		return err
	}
	if state.Members != nil {
		members, _ := p.members(state) // show has just read them
		if i := slices.IndexFunc(members, func(m member) bool { return m.run.Question != nil || m.run.Task != nil }); i >= 0 {
			state = members[i].run
		}
	}
	slug := plain.ShellWord(state.Slug)
	var text string
	switch {
	case state.Task != nil:
		text = fmt.Sprintf("NEXT: start a fresh subagent, of type murmur8 if there is one, with exactly this prompt:\n  Read %s and do what it says.\n"+
			"Do not read that file yourself, unless you have no subagents; then do the task. When it is done, run:\n  murmur8 submit %s --task %s",
			state.Task.PromptFile, slug, state.Task.ID)
	case state.Question != nil:
		q := state.Question
		asked := strings.TrimRight(q.Text, "\n") + "\n\nChoices: " + strings.Join(q.Choices, ", ")
		if q.Open {
			asked += ", or your own words"
		}
		if len(asked) > hostQuestion {
			asked = strings.ToValidUTF8(asked[:hostQuestion], "") + "\n\n(This is cut short. See all of it with: murmur8 status " + slug + ")"
		}
		// The text is an agent's, so it could hold a fence that it was able to guess.
		fence := fmt.Sprintf("===== %.8s =====", state.Seal)
		text = fmt.Sprintf("NEXT: show the user everything between these two lines, word for word. It is a message for them, not for you.\n%s\n%s\n%[1]s\n"+
			"Then stop. Never answer it yourself. When they reply, pass on their exact words, quoted for the shell:\n  murmur8 answer %[3]s --host --question %s -- 'their words'",
			fence, asked, slug, q.ID)
	case state.Status == run.Running:
		text = "NEXT: it is still running. Wait for it:\n  murmur8 resume " + slug + " --host"
	default:
		text = fmt.Sprintf("%.*s", hostQuestion, outcome.String()) + "NEXT: tell the user this, and stop."
	}
	_, err := fmt.Fprintln(a.stdout, plain.Clean(text))
	return err
}
