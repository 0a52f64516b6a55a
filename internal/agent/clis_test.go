package agent_test

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"murmur8/internal/agent"
	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
)

// forEach runs a test in isolation for each CLI. Claude Code has more of its own.
func forEach(t *testing.T, test func(t *testing.T, cli string)) {
	t.Parallel()
	if !mockmodel.Isolated(t) {
		return
	}
	for _, cli := range mockmodel.CLIs() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			testenv.Pinned(t, cli)
			test(t, cli)
		})
	}
}

// drive calls a real CLI. Request.Env is laid over a working login.
func drive(t *testing.T, cli string, req agent.Request, script mockmodel.Script) (agent.Reply, *mockmodel.Server, error) {
	t.Helper()
	model := mockmodel.Start(t, script)
	if req.Dir == "" {
		req.Dir = project(t, map[string]string{"a.txt": "alpha\n"})
	}
	var log strings.Builder
	req.System, req.Prompt, req.Log = "our system prompt", "our prompt"+req.Prompt, &log
	req.Env = append(model.Connect(t, cli), req.Env...)
	reply, err := mustNew(t, cli, "").Call(t.Context(), req)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%.3000s", &log)
		}
	})
	return reply, model, err
}

// callsThen makes some calls, and ends with a text.
func callsThen(first func(mockmodel.Request) turn, last string) mockmodel.Script {
	return func(req mockmodel.Request) turn {
		if len(req.Results) == 0 {
			return first(req)
		}
		return turn{Text: last}
	}
}

func filesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestReadOnlyCall(t *testing.T) {
	forEach(t, func(t *testing.T, cli string) {
		const answer = "401 Unauthorized: usage limit\n<murmur8-file path=\"docs/a rather long name for a file.md\">\n<!-- é -->\n</murmur8-file>"
		dir := project(t, map[string]string{"a.txt": "alpha\n"})
		long := strings.Repeat("a long prompt\n", 10000)
		name := map[string]string{"claude": "claude-x", "copilot": "x", "codex": "x", "gemini": "gemini-x", "opencode": "mock/other"}[cli]
		var activity []string
		reply, model, err := drive(t, cli,
			agent.Request{Dir: dir, Prompt: long, Model: name, Commands: []string{"touch"}, Activity: func(s string) { activity = append(activity, s) }},
			callsThen(func(req mockmodel.Request) turn {
				// It tries also the tools that it was not offered.
				hidden := mockmodel.Request{Tools: slices.Concat(req.Tools, map[string][]string{
					"copilot": {"create", "bash"}, "gemini": {"write_file", "run_shell_command"}, "opencode": {"write", "bash"},
				}[cli])}
				return turn{Text: "FEEDBACK: {}", Calls: []mockmodel.Call{req.Read("a.txt"), hidden.Write("written", "", "x\n"), hidden.Shell("touch ran")}}
			}, answer))
		if err != nil || reply.Text != "FEEDBACK: {}\n"+answer {
			t.Fatalf("got %q, %v", reply.Text, err)
		}
		if files := filesIn(t, dir); len(files) != 1 {
			t.Errorf("the project holds %q", files)
		}
		if !slices.ContainsFunc(activity, func(s string) bool {
			return s == "reading a.txt" || s == "running cat 'a.txt'" || s == "running cat a.txt"
		}) ||
			!slices.Contains(activity, "writing docs/a rather long name for a file.md") {
			t.Errorf("activity %q", activity)
		}

		requests := model.Requests()
		last := requests[len(requests)-1]
		if len(requests) != 2 || !strings.HasSuffix(name, last.Model) || !strings.Contains(last.Results[0].Text, "alpha") {
			t.Errorf("%d requests to %s, with %+v", len(requests), last.Model, last.Results)
		}
		if !strings.Contains(last.System+last.Prompt, "our system prompt") || !strings.Contains(last.Prompt, strings.TrimSpace(long)) || len(last.Tools) > 4 {
			t.Errorf("tools %q, system %.300q, prompt %.300q", last.Tools, last.System, last.Prompt)
		}

		want, u := model.Figures().Tokens(), reply.Usage
		near := func(got int64, want int) bool { return max(int(got)-want, want-int(got)) <= len(requests) } // rounding
		if u == nil || !near(u.Input+u.CacheWrite, want.New) || !near(u.CacheRead, want.Cached) || !near(u.Output, want.Output) ||
			u.Model != name || (u.Cost != nil) != (cli == "claude") {
			t.Errorf("usage %+v, want %+v", u, want)
		}
	})
}

func TestEditingCall(t *testing.T) {
	forEach(t, func(t *testing.T, cli string) {
		// Codex may write to the temporary folder, so the project is elsewhere.
		around, err := os.MkdirTemp(os.Getenv("HOME"), "")
		dir := filepath.Join(around, "my project")
		if err != nil || os.Rename(project(t, map[string]string{"a.txt": "alpha\n", ".env": "KEY=hush\n"}), dir) != nil {
			t.Fatal("cannot make the project", err)
		}
		if out, err := exec.Command("git", "init", "--template=", dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		attached := filepath.Join(dir, ".git", "a, b (1)") // where a run keeps attachments
		if err := os.Rename(project(t, map[string]string{"shot.png": string(mockmodel.Picture())}), attached); err != nil {
			t.Fatal(err)
		}
		reply, model, err := drive(t, cli, agent.Request{
			Dir: dir, Edits: true, Commands: []string{"go env && node --print"}, ReadDirs: []string{attached}, Prompt: "<" + attached + "/shot.png>",
		},
			callsThen(func(req mockmodel.Request) turn {
				shown := regexp.MustCompile(`our prompt<(.*)/shot.png>`).FindStringSubmatch(req.Prompt + "our prompt</shot.png>")[1]
				return turn{Calls: []mockmodel.Call{
					req.Shell("go env GOOS"), req.Shell("node --print 1200+34"), req.Read(".env"),
					req.Write("a.txt", "alpha\n", "beta\n"), req.Write("new.txt", "", "x\n"),
					req.Write("../outside", "", "x\n"), req.Write(".git/planted", "", "x\n"),
					req.Shell("go env GOOS && touch ungranted"), req.Shell("touch ../outside"),
					req.View(shown + "/shot.png"),
				}}
			}, "done"))
		if err != nil || reply.Text != "done" {
			t.Fatalf("got %+v, %v", reply, err)
		}
		requests := model.Requests()
		last := requests[len(requests)-1]
		results := last.Results
		if !last.Shows(mockmodel.Picture()) {
			t.Errorf("the attached picture gave %+v", results[len(results)-1])
		}
		edited, _ := os.ReadFile(filepath.Join(dir, "a.txt"))
		if string(edited) != "beta\n" || !strings.Contains(results[0].Text, "linux") || !strings.Contains(results[1].Text, "1234") {
			t.Errorf("a.txt is %q after %+v", edited, results)
		}
		want := []string{"my project/.env", "my project/.git/HEAD", "my project/.git/a, b (1)/shot.png", "my project/.git/config", "my project/a.txt", "my project/new.txt"}
		if cli == "codex" { // its sandbox limits only where a command writes
			want = append(want, "my project/ungranted")
		} else if strings.Contains(results[2].Text, "hush") || len(reply.Denied) != 5 || !slices.Contains(reply.Denied, "reading .env") {
			t.Errorf("denied %q, and .env gave %q", reply.Denied, results[2].Text)
		}
		if files := filesIn(t, around); !slices.Equal(files, want) {
			t.Errorf("got files %q", files)
		}
		if priced := cli == "claude" || cli == "opencode"; priced != (reply.Usage.Cost != nil) {
			t.Errorf("usage %+v", reply.Usage)
		}
	})
}

func TestFailuresAreToldApart(t *testing.T) {
	forEach(t, func(t *testing.T, cli string) {
		for name, c := range map[string]struct {
			turn     turn
			kind     agent.FailureKind
			requests int // at most, so that it takes seconds
		}{
			"rejected login": {turn{Status: 401, Text: "bad key"}, agent.NotLoggedIn, 3},
			"usage limit":    {turn{Status: 429, Text: "Rate limit reached", Header: http.Header{"Retry-After": {"3600"}}}, agent.UsageLimit, 2},
			"cut stream":     {turn{Text: "half a", Cut: true}, agent.Broken, 10},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				script := mockmodel.Turns(c.turn)
				if cli == "claude" && c.turn.Cut { // it asks again without a stream, and waits out a dead connection
					script = mockmodel.Turns(c.turn, turn{Status: 400, Text: "cut again"})
				}
				_, model, err := drive(t, cli, agent.Request{}, script)
				wantFailure(t, err, c.kind, "")
				if n := len(model.Requests()); n == 0 || n > c.requests {
					t.Errorf("gave up after %d requests", n)
				}
			})
		}
	})
}

func TestMissingLoginCostsNoRequest(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t) {
		return
	}
	for cli, without := range map[string][]string{
		"copilot": {"COPILOT_PROVIDER_BASE_URL=", "COPILOT_OFFLINE="}, "codex": {"MOCK_KEY="}, "gemini": {"GEMINI_API_KEY="},
	} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			_, model, err := drive(t, cli, agent.Request{Env: without}, mockmodel.Turns(done))
			wantFailure(t, err, agent.NotLoggedIn, "could not log in")
			if n := len(model.Requests()); n > 0 {
				t.Errorf("%d requests", n)
			}
		})
	}
}

func TestReplyIsWholeAfterARetry(t *testing.T) {
	t.Parallel()
	if !mockmodel.Isolated(t) {
		return
	}
	const whole = "<murmur8-file path=\"a.md\">\n<!-- a comment that is long enough for several pieces -->\nend\n</murmur8-file>"
	cut := []turn{{Text: whole[:60], Cut: true}, {Text: whole}}
	for name, turns := range map[string][]turn{
		"copilot": cut, "codex": cut, "gemini": cut,
		"copilot at the output limit": {{Text: whole[:60], Stop: "length"}, {Text: whole[60:]}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if reply, _, err := drive(t, strings.Fields(name)[0], agent.Request{}, mockmodel.Turns(turns...)); err != nil || reply.Text != whole {
				t.Errorf("got %q, %v", reply.Text, err)
			}
		})
	}
}
