package agent_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"murmur8/internal/agent"
)

func mustNew(t *testing.T, name, command string) agent.Agent {
	t.Helper()
	a, err := agent.New(name, command)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantFailure(t *testing.T, err error, kind agent.FailureKind, text string) {
	t.Helper()
	var failure *agent.Failure
	if !errors.As(err, &failure) || failure.Kind != kind || !strings.Contains(failure.Message, text) {
		t.Errorf("got %#v, want %s with %q", err, kind, text)
	}
}

func TestNewSaysWhatToDo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := agent.New("", "")
	wantFailure(t, err, agent.NotInstalled, "npm install")
	_, err = agent.New("command", " ")
	wantFailure(t, err, agent.NotInstalled, "murmur8 agent-config set command")
	if _, err = agent.New("clod", ""); err == nil || !strings.Contains(err.Error(), "command or host") {
		t.Errorf("got %v", err)
	}

	claude := mustNew(t, "claude", "")
	wantFailure(t, claude.Check(t.Context()), agent.NotInstalled, "npm install")
	_, err = claude.Call(t.Context(), agent.Request{})
	wantFailure(t, err, agent.NotInstalled, "npm install")
}

func TestCommand(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	var activity []string
	dir := t.TempDir()
	command := mustNew(t, "command", `echo "$MURMUR8_FLOW $MURMUR8_STAGE $MURMUR8_SLUG $MURMUR8_ATTEMPT $EXTRA"; echo note >&2; tee copy`)
	if err := command.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	const prompt = "<murmur8-file path=\"a.md\">\r\nno newline"
	reply, err := command.Call(t.Context(), agent.Request{
		Dir: dir, Flow: "implement", Stages: []string{"a", "b"}, Slug: "$(x)", Attempt: 2,
		System: "system", Prompt: prompt, Env: []string{"EXTRA=extra"}, EndMark: filepath.Join(dir, "mark"),
		Log: &log, Activity: func(s string) { activity = append(activity, s) },
	})
	if err != nil || reply.Text != "implement a,b $(x) 2 extra\nsystem\n\n"+prompt || reply.Usage != nil {
		t.Errorf("got %+v, %v", reply, err)
	}
	if !slices.Equal(activity, []string{"writing a.md"}) || !strings.Contains(log.String(), "note") || !strings.Contains(log.String(), "no newline") {
		t.Errorf("activity %q, log %q", activity, &log)
	}
	if made, _ := os.ReadDir(dir); len(made) != 2 {
		t.Errorf("got %v, want the copy and the mark", made)
	}
}

func TestCommandReadsALongLineAndMayIgnoreItsPrompt(t *testing.T) {
	t.Parallel()
	reply, err := mustNew(t, "command", "head -c 5000000 /dev/zero").Call(t.Context(), agent.Request{Prompt: strings.Repeat("p", 2<<20)})
	if err != nil || len(reply.Text) != 5000000 {
		t.Errorf("got %d bytes, %v", len(reply.Text), err)
	}
}

func TestCommandFailures(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]agent.Failure{
		"echo back at noon >&2; exit 75":     {Kind: agent.UsageLimit, Message: "back at noon"},
		"echo 429 usage limit >&2; exit 3":   {Kind: agent.Broken, Message: "exit code 3: 429 usage limit"},
		"kill -9 $$":                         {Kind: agent.Broken, Message: "killed by a signal"},
		"murmur8-no-such-program":            {Kind: agent.NotInstalled, Message: "agent-config set command"},
		"cat /dev/zero":                      {Kind: agent.Broken, Message: "32 MB"},
		`yes "$(printf %01000d 0)"`:          {Kind: agent.Broken, Message: "32 MB"},
		"cat /dev/zero >&2":                  {Kind: agent.Broken, Message: "256 MB"},
		"seq 100000 >&2; echo why >&2;false": {Kind: agent.Broken, Message: "100000\nwhy"},
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			_, err := mustNew(t, "command", line).Call(t.Context(), agent.Request{})
			wantFailure(t, err, want.Kind, want.Message)
		})
	}
	wantFailure(t, mustNew(t, "command", "echo 'open").Check(t.Context()), agent.NotInstalled, "cannot be run")
	_, err := mustNew(t, "command", "true").Call(t.Context(), agent.Request{Dir: filepath.Join(t.TempDir(), "gone")})
	wantFailure(t, err, agent.Broken, "could not be started")
}

func TestEndedContextGivesItsCause(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	late := errors.New("too late")
	_, err := mustNew(t, "command", `echo '<murmur8-file path="a">'; sleep 60`).Call(ctx, agent.Request{Activity: func(string) { cancel(late) }})
	if !errors.Is(err, late) {
		t.Errorf("got %v", err)
	}
}
