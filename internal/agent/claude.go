package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

func claude() cli {
	return cli{
		name: "claude", title: "Claude Code", pkg: "@anthropic-ai/claude-code", marker: "CLAUDECODE",
		login: "run `claude auth login`, or set ANTHROPIC_API_KEY",
		check: checkClaude,
		adapt: func(t *transcript) adapter { return &claudeCall{transcript: t} },
	}
}

// checkClaude refuses only when the CLI itself says that it has no credentials.
// That answer takes keys, tokens, key helpers and cloud providers into account.
func checkClaude(ctx context.Context, c cli) error {
	var out replyText
	_, err := child{args: []string{"claude", "auth", "status", "--json"}, onStdout: func(line []byte) error {
		return out.add(string(line))
	}}.run(ctx, Request{})
	var status struct{ LoggedIn *bool }
	if json.Unmarshal([]byte(out.String()), &status) == nil && status.LoggedIn != nil && !*status.LoggedIn {
		return failf(NotLoggedIn, "%s is not logged in: %s", c.title, c.login)
	}
	return err
}

func (s *claudeCall) launch(string) (child, error) {
	return child{args: claudeArgs(s.req), stdin: s.req.Prompt, onStdout: s.read, env: []string{
		"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1", // or a cd would move what the path rules mean
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	}}, nil
}

func claudeArgs(req Request) []string {
	// --bare would be leaner than --safe-mode, but refuses a subscription.
	args := []string{
		"claude", "--print", "--safe-mode", "--no-session-persistence",
		"--output-format=stream-json", "--verbose", "--include-partial-messages",
		"--system-prompt=" + req.System,
		"--permission-mode=dontAsk",
		`--settings={"attribution":{"commit":"","pr":""}}`,
		"--disallowedTools=Read(.env),Read(.env.*),Read(!.env.example),Read(!.env.sample)",
		// The shell's grep counts as harmless, yet a recursive one prints .env. The Grep tool does not.
		"--disallowedTools=Bash(grep -r*),Bash(grep -R*)",
	}
	// Reading inside the working directory needs no rule, and a rule would widen it.
	tools := []string{"Read", "Grep", "Glob"}
	if req.Edits {
		tools = append(tools, "Write", "Edit")
		args = append(args, "--allowedTools=Edit(./**)") // covers Write too
	}
	if len(req.granted()) > 0 {
		tools = append(tools, "Bash")
	}
	for _, prefix := range req.granted() {
		args = append(args, "--allowedTools=Bash("+prefix+":*)") // unlike " *", this takes the prefix literally
	}
	args = append(args, "--tools="+strings.Join(tools, ","))
	args = slices.Concat(args, req.modelFlag(), req.dirFlags("--add-dir"))
	if req.BudgetUSD > 0 {
		args = append(args, "--max-budget-usd="+strconv.FormatFloat(req.BudgetUSD, 'f', -1, 64))
	}
	return args
}
