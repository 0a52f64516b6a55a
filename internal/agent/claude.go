package agent

import (
	"context"
	"encoding/json"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

const (
	installClaude = "npm install -g @anthropic-ai/claude-code"
	loginClaude   = "run `claude auth login`, or set ANTHROPIC_API_KEY"
)

// claude drives Claude Code headlessly, with the user's own login.
type claude struct{}

func (claude) installed() error {
	if _, err := exec.LookPath("claude"); err != nil {
		return failf(NotInstalled, "Claude Code is not on PATH: install it with `%s`", installClaude)
	}
	return nil
}

// Check refuses only when the CLI itself says that it has no credentials.
// That answer takes keys, tokens, key helpers and cloud providers into account.
func (c claude) Check(ctx context.Context) error {
	if err := c.installed(); err != nil {
		return err
	}
	var out replyText
	_, err := runChild(ctx, Request{}, []string{"claude", "auth", "status", "--json"}, "", func(line []byte) error {
		return out.add(string(line))
	})
	var status struct{ LoggedIn *bool }
	if json.Unmarshal([]byte(out.String()), &status) == nil && status.LoggedIn != nil && !*status.LoggedIn {
		return failf(NotLoggedIn, "Claude Code is not logged in: %s", loginClaude)
	}
	return err
}

func (c claude) Call(ctx context.Context, req Request) (Reply, error) {
	if err := c.installed(); err != nil {
		return Reply{}, err
	}
	req.Env = append([]string{
		"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1", // or a cd would move what the path rules mean
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	}, req.Env...)
	stream := newClaudeStream(req)
	end, err := runChild(ctx, req, claudeArgs(req), req.Prompt, stream.read)
	if err == nil {
		err = stream.failure(end)
	}
	return stream.reply(), err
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
		if len(req.Commands) > 0 {
			tools = append(tools, "Bash")
		}
		for _, prefix := range req.Commands {
			// Claude Code judges each part of a compound command on its own.
			for _, part := range regexp.MustCompile(`\s*(&&|\|\|?|;)\s+`).Split(prefix, -1) {
				args = append(args, "--allowedTools=Bash("+part+":*)") // unlike " *", this takes the prefix literally
			}
		}
	}
	args = append(args, "--tools="+strings.Join(tools, ","))
	if req.Model != "" {
		args = append(args, "--model="+req.Model)
	}
	if req.BudgetUSD > 0 {
		args = append(args, "--max-budget-usd="+strconv.FormatFloat(req.BudgetUSD, 'f', -1, 64))
	}
	return args
}
