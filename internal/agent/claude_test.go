package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"murmur8/internal/agent"
	"murmur8/internal/mockmodel"
)

type turn = mockmodel.Turn

var done = turn{Text: "done"}

func call(tool string, pairs ...string) mockmodel.Call {
	input := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		input[pair[0]] = pair[1]
	}
	return mockmodel.Call{Tool: tool, Input: input}
}

func project(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my project")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// ask calls the real CLI, and returns also what the scripted model was sent.
func ask(ctx context.Context, t *testing.T, login string, req agent.Request, turns ...turn) (agent.Reply, []mockmodel.Request, error) {
	t.Helper()
	model := mockmodel.Start(t, mockmodel.Turns(turns...))
	if req.Dir == "" {
		req.Dir = project(t, map[string]string{"a.txt": "a", "CLAUDE.md": "project notes"})
	}
	req.System, req.Prompt, req.Model, req.Env = "--our system prompt", "our prompt"+req.Prompt, "sonnet", model.Env(login)
	reply, err := mustNew(t, "", "").Call(ctx, req)
	return reply, model.Requests(), err
}

func TestClaudeCheck(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "claude") {
		return
	}
	claude := mustNew(t, "claude", "")
	wantFailure(t, claude.Check(t.Context()), agent.NotLoggedIn, "claude auth login")
	_, requests, err := ask(t.Context(), t, "NO_LOGIN=", agent.Request{}, done)
	wantFailure(t, err, agent.NotLoggedIn, "claude auth login")
	if len(requests) != 0 {
		t.Errorf("%d requests without a login", len(requests))
	}
	for _, settings := range []string{
		`{"apiKeyHelper":"echo dummy"}`,
		`{"env":{"ANTHROPIC_API_KEY":"dummy"}}`,
		`{"env":{"ANTHROPIC_AUTH_TOKEN":"dummy"}}`,
		`{"env":{"CLAUDE_CODE_OAUTH_TOKEN":"dummy"}}`,
	} {
		config := project(t, map[string]string{"settings.json": settings})
		os.Setenv("CLAUDE_CONFIG_DIR", config) // this process runs no other test
		if err := claude.Check(t.Context()); err != nil {
			t.Errorf("%s: %v", settings, err)
		}
		if _, _, err := ask(t.Context(), t, "NO_LOGIN=", agent.Request{}, done); err != nil {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestClaudeReadOnlyCall(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "claude") {
		return
	}
	const answer = "API Error: 429 usage limit reached\n<murmur8-file path=\"docs/a rather long name for a file.md\">\nx\n</murmur8-file>"
	var activity []string
	var log strings.Builder
	long := strings.Repeat("a long prompt\n", 20000)
	reply, requests, err := ask(t.Context(), t, mockmodel.OAuthToken,
		agent.Request{Prompt: long, Log: &log, Activity: func(s string) { activity = append(activity, s) }},
		turn{Text: "FEEDBACK: {}", Calls: []mockmodel.Call{call("Read", "file_path", "a.txt")}}, turn{Text: answer})
	if err != nil || reply.Text != "FEEDBACK: {}\n"+answer {
		t.Fatalf("got %q, %v", reply.Text, err)
	}
	if u := reply.Usage; u.Input != 2 || u.Output == 0 || u.CacheRead == 0 || u.CacheWrite == 0 || *u.Cost <= 0 || u.Model != requests[0].Model {
		t.Errorf("usage %+v", u)
	}
	if want := []string{"reading a.txt", "writing docs/a rather long name for a file.md"}; !slices.Equal(activity, want) {
		t.Errorf("activity %q", activity)
	}
	first := requests[0]
	if slices.ContainsFunc(first.Tools, func(tool string) bool { return tool == "Write" || tool == "Edit" || tool == "Bash" }) {
		t.Errorf("tools %q", first.Tools)
	}
	if !strings.Contains(first.System, "--our system prompt") || !strings.Contains(first.Prompt, strings.TrimSpace(long)) || strings.Contains(first.Prompt, "project notes") {
		t.Errorf("system %q, prompt %.300q", first.System, first.Prompt)
	}
	if !strings.Contains(log.String(), `"type":"result"`) {
		t.Error("the log lacks the stream")
	}
	if sessions, _ := filepath.Glob(filepath.Join(os.Getenv("HOME"), ".claude/projects/*/*.jsonl")); len(sessions) > 0 {
		t.Errorf("saved %q", sessions)
	}
}

func TestClaudeGrants(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "claude") {
		return
	}
	dir := project(t, map[string]string{"unread.txt": "old", ".env": "KEY=hush", "sub/.env.local": "KEY=hush", ".env.example": "KEY=", "../outside": "hush"})
	if err := os.Symlink(filepath.Dir(dir), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	allowed := []mockmodel.Call{
		call("Bash", "command", "cd sub && go env"),
		call("Write", "file_path", "unread.txt", "content", "new"),
		call("Write", "file_path", filepath.Join(dir, "new/file"), "content", "x"),
		call("Read", "file_path", ".env.example"),
		call("Grep", "pattern", "KEY", "output_mode", "content"),
		call("Bash", "command", "go env"),
		call("Bash", "command", "go env GOOS 2>&1 | grep linux"),
		call("Bash", "command", "go version && go list -e -f '(*, x)' fmt"),
	}
	refused := []mockmodel.Call{
		call("Write", "file_path", "../new", "content", "x"),
		call("Write", "file_path", "link/new", "content", "x"),
		call("Write", "file_path", ".git/config", "content", "x"),
		call("Read", "file_path", "../outside"),
		call("Read", "file_path", ".env"),
		call("Read", "file_path", "sub/.env.local"),
		call("Bash", "command", "cat .env"),
		call("Bash", "command", "go envy"),
		call("Bash", "command", "grep -rn KEY ."),
		call("Bash", "command", "go env && touch other"),
	}
	calls := slices.Concat(allowed, refused)
	reply, requests, err := ask(t.Context(), t, mockmodel.APIKey,
		agent.Request{Dir: dir, Edits: true, Commands: []string{"go env", "go version && go list -e -f '(*, x)'"}}, turn{Calls: calls}, done)
	if err != nil || len(requests[1].Results) != len(calls) {
		t.Fatalf("got %+v, %v", requests, err)
	}
	for i, result := range requests[1].Results {
		if result.Failed != (i >= len(allowed)) || strings.Contains(result.Text, "hush") {
			t.Errorf("%v: %+v", calls[i], result)
		}
	}
	if len(reply.Denied) != len(refused) || !slices.Contains(reply.Denied, "reading .env") || !slices.Contains(reply.Denied, "running cat .env") {
		t.Errorf("denied %q", reply.Denied)
	}
	if strings.Contains(requests[0].Prompt, "Co-Authored-By") {
		t.Error("the model is told how to commit")
	}
}

func TestClaudeRecovers(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "claude") {
		return
	}
	read := []mockmodel.Call{call("Read", "file_path", "a.txt")}
	long := strings.Repeat("long ", 1<<20)
	for name, c := range map[string]struct {
		turns []turn
		want  string
	}{
		"output token limit": {[]turn{{Text: "a", Calls: read}, {Text: "b", Stop: "max_tokens"}, {Text: "c", Stop: "max_tokens"}, {Text: "d"}}, "a\nbcd"},
		"cut in text":        {[]turn{{Text: "lost", Cut: true}, done}, "done"},
		"cut after text":     {[]turn{{Text: "kept", Calls: read, Cut: true}, done}, "kept\ndone"},
		"cut twice":          {[]turn{{Text: "lost", Cut: true}, {Text: "lost", Cut: true}, done}, "done"},
		"one 401":            {[]turn{{Status: 401}, done}, "done"},
		"429 and 529":        {[]turn{{Status: 429}, {Status: 529}, done}, "done"},
		"5 MB line":          {[]turn{{Text: long}}, long},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if reply, _, err := ask(t.Context(), t, mockmodel.APIKey, agent.Request{}, c.turns...); err != nil || reply.Text != c.want {
				t.Errorf("got %.80q, %v", reply.Text, err)
			}
		})
	}
}

func TestClaudeFailures(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "claude") {
		return
	}
	planLimit := http.Header{
		"Anthropic-Ratelimit-Unified-Status":               {"rejected"},
		"Anthropic-Ratelimit-Unified-Reset":                {fmt.Sprint(time.Now().Add(3 * time.Hour).Unix())},
		"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
	}
	for name, c := range map[string]struct {
		login string
		turn  turn
		kind  agent.FailureKind
		text  string
	}{
		"bad key":       {mockmodel.APIKey, turn{Status: 401}, agent.NotLoggedIn, "claude auth login"},
		"bad token":     {mockmodel.OAuthToken, turn{Status: 401}, agent.NotLoggedIn, "claude auth login"},
		"plan limit":    {mockmodel.OAuthToken, turn{Status: 429, Header: planLimit}, agent.UsageLimit, "resets"},
		"long wait":     {mockmodel.APIKey, turn{Status: 429, Header: http.Header{"Retry-After": {"3600"}}}, agent.UsageLimit, "429"},
		"no credit":     {mockmodel.APIKey, turn{Status: 400, Text: "Your credit balance is too low"}, agent.UsageLimit, "add credit"},
		"spending cap":  {mockmodel.APIKey, turn{Status: 400, Text: "You have reached your specified API usage limits until May."}, agent.UsageLimit, "until May"},
		"unknown model": {mockmodel.APIKey, turn{Status: 404}, agent.Broken, "set model"},
		"bad request":   {mockmodel.APIKey, turn{Status: 400, Text: "odd"}, agent.Broken, "odd"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reply, requests, err := ask(t.Context(), t, c.login, agent.Request{}, c.turn)
			wantFailure(t, err, c.kind, c.text)
			if reply.Text != "" || reply.Usage != nil {
				t.Errorf("got %+v", reply)
			}
			// A 400 or 404 is tried in other forms and on other models, without waiting.
			if c.turn.Status != 400 && c.turn.Status != 404 && len(requests) > 3 {
				t.Errorf("gave up only after %d requests", len(requests))
			}
		})
	}
}

func TestClaudeAccountsForAStoppedCall(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t, "claude") {
		return
	}
	reading := turn{Calls: []mockmodel.Call{call("Read", "file_path", "a.txt")}}
	tight := agent.Request{BudgetUSD: 0.000001}
	reply, _, err := ask(t.Context(), t, mockmodel.APIKey, tight, reading, done)
	wantFailure(t, err, agent.OverBudget, "raise the budget")
	if *reply.Usage.Cost <= tight.BudgetUSD {
		t.Errorf("usage %+v", reply.Usage)
	}
	if reply, _, err = ask(t.Context(), t, mockmodel.APIKey, tight, done); err != nil || reply.Text != "done" {
		t.Errorf("a whole reply over the budget: got %+v, %v", reply, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sleeping := turn{Calls: []mockmodel.Call{call("Bash", "command", "tail -f a.txt")}}
	reply, _, err = ask(ctx, t, mockmodel.APIKey, agent.Request{Edits: true, Commands: []string{"tail"}, Activity: func(string) { cancel() }}, sleeping)
	if !errors.Is(err, context.Canceled) || reply.Usage == nil || reply.Usage.CacheWrite == 0 {
		t.Errorf("cancelled: got %+v, %v", reply.Usage, err)
	}
}
