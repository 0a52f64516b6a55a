package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"murmur8/internal/agent"
	"murmur8/internal/mockmodel"
)

const asChild = "call-the-surrounding-cli"

// TestMain lets this program stand in for murmur8 inside a CLI's shell tool.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != asChild {
		os.Exit(m.Run())
	}
	var reply agent.Reply
	host, err := agent.New(agent.Surrounding(), "")
	if err == nil {
		err = host.Check(context.Background())
	}
	if err == nil {
		reply, err = host.Call(context.Background(), agent.Request{System: "s", Prompt: "inner prompt"})
	}
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		reply.Text = string(failure.Kind)
	}
	fmt.Printf("%s says %s (%v)\n", agent.Surrounding(), reply.Text, err)
}

func TestCallFromInsideTheSameCLI(t *testing.T) {
	forEach(t, func(t *testing.T, cli string) {
		bin := t.TempDir()
		self, err := os.Executable()
		if err = errors.Join(err, os.Symlink(self, filepath.Join(bin, "inner"))); err != nil {
			t.Fatal(err)
		}
		outer := callsThen(func(req mockmodel.Request) turn {
			return turn{Calls: []mockmodel.Call{req.Shell("inner " + asChild)}}
		}, "done")
		req := agent.Request{Edits: true, Commands: []string{"inner"}, Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}}
		_, model, err := drive(t, cli, req, func(req mockmodel.Request) turn {
			if strings.Contains(req.Prompt, "inner prompt") {
				return turn{Text: "hello"}
			}
			return outer(req)
		})
		if err != nil {
			t.Fatal(err)
		}
		want := cli + " says hello"
		// Copilot CLI keeps a provider's key from its shell, and Codex the network.
		if cli == "copilot" || cli == "codex" {
			want = cli + " says " + string(agent.NotLoggedIn)
		}
		requests := model.Requests()
		if got := requests[len(requests)-1].Results[0].Text; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestMarkersDoNotUpsetCopilot(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "copilot") {
		return
	}
	markers := []string{"COPILOT_CLI=1", "COPILOT_AGENT_SESSION_ID=0cb916db-26aa-40f2-86b5-1ba81b225fd2"}
	if reply, _, err := drive(t, "copilot", agent.Request{Env: markers}, mockmodel.Turns(done)); err != nil || reply.Text != "done" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestDefaultIsTheFirstOnPath(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, cli := range []string{"opencode", "gemini", "codex", "copilot", "claude"} {
		if err := os.Symlink("/bin/sh", filepath.Join(dir, cli)); err != nil {
			t.Fatal(err)
		}
		if got := agent.Default(); got != cli {
			t.Errorf("got %q, want %q", got, cli)
		}
	}
}
