// Package agent calls coding agents, with one adapter for each CLI.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Agent is a way to reach a model.
type Agent interface {
	// Check reports, without a model request, a *Failure that every call would meet.
	Check(ctx context.Context) error
	// Call runs the agent to its end in a fresh context. The error is a
	// *Failure, or ctx's cause. Whatever usage is known comes with it.
	Call(ctx context.Context, req Request) (Reply, error)
}

// Request is one call of an agent.
type Request struct {
	Dir, Flow, Slug string
	Stages          []string
	Attempt         int
	System          string // short, and the same for every persona, so that it is cached
	Prompt, Model   string
	Edits           bool     // the agent may edit inside Dir and run Commands
	Commands        []string // prefixes, such as "go test"
	ReadDirs        []string // folders outside Dir that the agent may read, by the paths that Prompt gives
	BudgetUSD       float64  // 0 is no limit; only Claude Code can stop at it
	Env             []string // as in proc.Spec
	EndMark         string   // as in proc.Spec

	Log      io.Writer    // receives the raw output and stderr; may be nil
	Activity func(string) // receives phrases such as "reading go.mod"; may be nil
}

// Reply is what an agent said, and what that cost.
type Reply struct {
	Text   string   `json:"text"`             // everything it said, in order
	Usage  *Usage   `json:"usage,omitempty"`  // nil when unknown
	Denied []string `json:"denied,omitempty"` // tool uses that were refused
}

// Usage counts tokens. Input leaves out the cached ones.
type Usage struct {
	Input      int64    `json:"input"`
	Output     int64    `json:"output"`
	CacheRead  int64    `json:"cacheRead"`
	CacheWrite int64    `json:"cacheWrite"`
	Cost       *float64 `json:"cost,omitempty"` // US dollars; nil when unknown
	Model      string   `json:"model,omitempty"`
}

// FailureKind tells a caller whether to retry, wait or stop.
type FailureKind string

// The ways in which a call fails.
const (
	NotInstalled FailureKind = "not-installed"
	NotLoggedIn  FailureKind = "not-logged-in"
	UsageLimit   FailureKind = "usage-limit"
	OverBudget   FailureKind = "over-budget"
	Broken       FailureKind = "broken" // a crash, a cut-off stream or an oversized reply
)

// Failure is an agent's error. Message names the cause and the fix.
type Failure struct {
	Kind    FailureKind
	Message string
}

func (f *Failure) Error() string { return f.Message }

func failf(kind FailureKind, format string, args ...any) error {
	return &Failure{kind, fmt.Sprintf(format, args...)}
}

// clis lists the supported programs in order of preference.
func clis() []cli { return []cli{claude(), copilot(), codex(), gemini(), opencode()} }

// Host names the agent that the user is already talking to. It has no adapter:
// the engine hands it tasks.
const Host = "host"

const setCommand = "murmur8 agent-config set command '<command line>'"

// New returns the agent of that name, or the default one for "".
// Only the agent named "command" uses the command line.
func New(name, commandLine string) (Agent, error) {
	switch name = cmp.Or(name, Default()); name {
	case "":
		return nil, failf(NotInstalled, "no agent CLI is on PATH: install Claude Code (%s), Copilot CLI, Codex, Gemini CLI or opencode, "+
			"or use any program with `murmur8 agent-config set agent command` and `%s`", claude().install(), setCommand)
	case "command":
		if strings.TrimSpace(commandLine) == "" {
			return nil, failf(NotInstalled, `the agent "command" has nothing to run: set it with %s`, setCommand)
		}
		return command{commandLine}, nil
	}
	var names []string
	for _, cli := range clis() {
		if cli.name == name {
			return cli, nil
		}
		names = append(names, cli.name)
	}
	return nil, fmt.Errorf("unknown agent %q: choose %s, command or %s", name, strings.Join(names, ", "), Host)
}

// Default names the first supported CLI on PATH, or is "" when there is none.
func Default() string {
	for _, cli := range clis() {
		if _, err := exec.LookPath(cli.name); err == nil {
			return cli.name
		}
	}
	return ""
}

// Surrounding names the supported CLI whose shell tool launched this process, or is "".
// Of several, one inside the other, it names the first in order of preference.
func Surrounding() string {
	for _, cli := range clis() {
		if os.Getenv(cli.marker) != "" {
			return cli.name
		}
	}
	return ""
}
