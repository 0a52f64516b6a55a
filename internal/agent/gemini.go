package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func gemini() cli {
	return cli{
		name: "gemini", title: "Gemini CLI", pkg: "@google/gemini-cli", marker: "GEMINI_CLI",
		login: "run `gemini` and sign in, or set GEMINI_API_KEY",
		adapt: func(t *transcript) adapter { return &geminiCall{transcript: t, uses: map[string]string{}} },
	}
}

const geminiExitNoLogin = 41

type geminiCall struct {
	*transcript
	session  string
	messages [][]string        // each in the pieces that were streamed
	uses     map[string]string // tool uses in words, by id
	said     string            // the latest error
}

func (c *geminiCall) home() string {
	return filepath.Join(cmp.Or(c.req.getenv("GEMINI_CLI_HOME"), c.req.getenv("HOME")), ".gemini")
}

func (c *geminiCall) launch(scratch string) (child, error) {
	system, policy := filepath.Join(scratch, "system.md"), filepath.Join(scratch, "policy.toml")
	program := child{
		args: slices.Concat([]string{
			"gemini", "--output-format=stream-json", "--skip-trust", "--approval-mode=default",
			"--prompt=Begin.", // follows stdin; inside its own shell, only this makes a run headless
			"--extensions=none", "--allowed-mcp-server-names=none",
			"--policy=" + policy, "--policy=" + filepath.Join(c.home(), "policies"), // or ours would replace the user's
		}, c.req.modelFlag(), c.req.dirFlags("--include-directories")),
		env:   []string{"GEMINI_SYSTEM_MD=" + system, "GEMINI_CLI_NO_RELAUNCH=true"}, // a relaunch only enlarges the heap
		stdin: c.req.Prompt, onStdout: c.read, onStderr: c.readRetry,
	}
	return program, errors.Join(os.WriteFile(system, []byte(c.req.System), 0o600), os.WriteFile(policy, []byte(c.policy()), 0o600))
}

// policy ranks below the user's own rules, except where it keeps a persona read-only.
// A denied tool is left out of the request.
func (c *geminiCall) policy() string {
	var policy strings.Builder
	rule := func(decision string, priority int, tools ...string) {
		for _, tool := range tools {
			fmt.Fprintf(&policy, "[[rule]]\ndecision = %q\npriority = %d\ntoolName = %q\n", decision, priority, tool)
		}
	}
	rule("deny", 0, "*")
	rule("allow", 1, "read_file", "grep_search", "glob")
	if c.req.Edits {
		rule("allow", 1, "write_file", "replace")
	} else {
		rule("deny", 999, "write_file", "replace", "run_shell_command")
	}
	if prefixes := c.req.granted(); len(prefixes) > 0 {
		rule("allow", 1, "run_shell_command")
		fmt.Fprintf(&policy, "commandPrefix = %s\n", asJSON(prefixes))
	}
	return policy.String()
}

// asJSON also gives TOML, for strings and lists of them.
func asJSON[T string | []string](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func (c *geminiCall) read(line []byte) error {
	switch event := gjson.ParseBytes(line); event.Get("type").Str {
	case "init":
		c.session = event.Get("session_id").Str
	case "message":
		if event.Get("role").Str == "assistant" {
			piece := event.Get("content").Str
			if !c.midText {
				c.messages = append(c.messages, nil)
			}
			last := &c.messages[len(c.messages)-1]
			*last = append(*last, piece)
			err := cmp.Or(c.live.write([]byte(piece)), c.say(piece))
			c.refusals, c.midText = 0, true
			return err
		}
	case "tool_use":
		c.refusals, c.midText = 0, false
		use := c.describe(event.Get("tool_name").Str, event.Get("parameters"))
		c.uses[event.Get("tool_id").Str] = use
		c.req.report(use)
		return c.live.flush()
	case "tool_result":
		if failure := event.Get("error"); failure.Get("type").Str == "policy_violation" || strings.HasPrefix(failure.Get("message").Str, "Path not in workspace") {
			c.denied = append(c.denied, c.uses[event.Get("tool_id").Str])
		}
	case "error":
		c.said = event.Get("message").Str
	case "result":
		c.finished, c.said = event.Get("status").Str == "success", cmp.Or(event.Get("error.message").Str, c.said)
		for model, used := range event.Get("stats.models").ForEach {
			input := used.Get("input_tokens").Int()
			// Thinking is paid for as output, but shows only in the total.
			output := max(used.Get("output_tokens").Int(), used.Get("total_tokens").Int()-input)
			c.countInclusive(Usage{Input: input, Output: output, CacheRead: used.Get("cached").Int(), Model: model.Str})
		}
	}
	return nil
}

// readRetry reads stderr, the only place where retries show.
// A wait that the server has put a short time on is announced in other words.
func (c *geminiCall) readRetry(line []byte) error {
	if bytes.HasPrefix(line, []byte("Attempt ")) && bytes.Contains(line, []byte("failed with status 429")) {
		_, said, _ := strings.Cut(string(line), "Error: ")
		return c.retrying(c.limited(cmp.Or(gjson.Get(said, "error.message").Str, "429")))
	}
	return nil
}

func (c *geminiCall) conclude(end ending) error {
	switch {
	case c.finished:
		return cmp.Or(c.verdict(end), c.dropAbandonedText())
	case end.code == geminiExitNoLogin, end.code == http.StatusUnauthorized%256, strings.Contains(c.said, "API key"):
		return c.notLoggedIn(cmp.Or(c.said, end.stderr))
	case end.code == http.StatusTooManyRequests%256:
		return c.limited(c.said)
	case c.said != "":
		return c.refused(0, c.said)
	}
	return c.stopped(end)
}

// dropAbandonedText rebuilds the reply. When a response breaks off and is asked
// for again, the stream runs the two together unmarked. The CLI's record of the
// session shows where the kept one starts, but lacks its HTML comments.
func (c *geminiCall) dropAbandonedText() error {
	ignored := regexp.MustCompile(`<!--[^<]*?-->|[\s\x{200B}-\x{200F}\x{FEFF}]+`)
	kept := map[string]bool{}
	records, _ := fs.Glob(os.DirFS(c.home()), fmt.Sprintf("tmp/*/chats/session-*-%.8s.jsonl", c.session))
	for _, record := range records {
		data, _ := os.ReadFile(filepath.Join(c.home(), record))
		for _, content := range gjson.GetBytes(data, `..#(type=="gemini")#.content`).Array() {
			kept[ignored.ReplaceAllString(content.Str, "")] = true
		}
	}
	delete(kept, "")

	c.text.Reset()
	for _, pieces := range c.messages {
		for start := 0; start < len(pieces) && len(kept) > 0; start++ {
			if kept[ignored.ReplaceAllString(strings.Join(pieces[start:], ""), "")] {
				pieces = pieces[start:]
				break
			}
		}
		if err := c.say(strings.Join(pieces, "")); err != nil {
			return err
		}
	}
	return nil
}
