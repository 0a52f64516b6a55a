package agent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

func codex() cli {
	return cli{
		name: "codex", title: "Codex", pkg: "@openai/codex", marker: "CODEX_THREAD_ID",
		login: "run `codex login`, or set your provider's key",
		check: checkCodex,
		adapt: func(t *transcript) adapter { return codexCall{t} },
	}
}

// checkCodex does not ask `codex login status`, which knows nothing of other providers' keys.
func checkCodex(context.Context, cli) error {
	if os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "" {
		return failf(NotLoggedIn, "Codex cannot log in from inside its own sandbox: run murmur8 in a terminal, or use `--agent host`")
	}
	return nil
}

type codexCall struct{ *transcript }

func (c codexCall) launch(scratch string) (child, error) {
	system := filepath.Join(scratch, "system.md")
	args := []string{"codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check"}
	for _, setting := range []string{
		"model_instructions_file=" + strconv.Quote(system),
		"approval_policy=never",
		"sandbox_workspace_write.network_access=false",
		"allow_login_shell=false", // a login shell may reset PATH, and lose the project's tools
		"project_doc_max_bytes=0", "include_permissions_instructions=false", "skills.include_instructions=false",
		"web_search=disabled", "agents.enabled=false",
	} {
		args = append(args, "--config="+setting)
	}
	// Unlike --disable, a setting is harmless to a version that lacks the feature.
	for feature := range strings.FieldsSeq("apps goals image_generation plugins sleep_tool tool_suggest unbounded_connection_retries") {
		args = append(args, "--config=features."+feature+"=false")
	}
	// Its shell reads any folder, but cannot show a picture.
	args = append(args, "--config=features.view_image="+strconv.FormatBool(len(c.req.ReadDirs) > 0))
	return child{args: slices.Concat(args, c.sandbox(), c.req.modelFlag()), stdin: c.req.Prompt, onStdout: c.read},
		os.WriteFile(system, []byte(c.req.System), 0o600)
}

// sandbox is all that Codex has for grants: it limits what commands do, not which ones run.
func (c codexCall) sandbox() []string {
	if !c.req.Edits {
		return []string{"--sandbox=read-only"}
	}
	flags := []string{"--sandbox=workspace-write"}
	if slices.Contains(c.req.granted(), "go test") { // Go builds nothing without its cache
		caches, _ := os.UserCacheDir()
		flags = append(flags, "--add-dir="+cmp.Or(c.req.getenv("GOCACHE"), filepath.Join(caches, "go-build")))
	}
	return flags
}

func (c codexCall) read(line []byte) error {
	event := gjson.ParseBytes(line)
	item := event.Get("item")
	switch event.Get("type").Str + " " + item.Get("type").Str {
	case "item.completed agent_message":
		c.refusals = 0
		return c.sayWhole(item.Get("text").Str)
	case "item.completed reasoning":
		c.req.report("thinking")
	case "item.started command_execution":
		c.refusals = 0
		c.req.report(phrase("running", withoutShell(item.Get("command").Str)))
	case "item.started file_change":
		for _, change := range item.Get("changes").Array() {
			c.req.report(c.describe("write", change))
		}
	case "error ":
		return c.readRetry(event.Get("message").Str)
	case "turn.failed ":
		c.fault = c.failure(event.Get("error.message").Str)
	case "turn.completed ":
		used := event.Get("usage") // the thread's total, and every call has a new thread
		c.finished = true
		c.countInclusive(Usage{
			Input: used.Get("input_tokens").Int(), Output: used.Get("output_tokens").Int(), Model: c.req.Model,
			CacheRead: used.Get("cached_input_tokens").Int(), CacheWrite: used.Get("cache_write_input_tokens").Int(),
		})
	}
	return nil
}

func withoutShell(command string) string {
	return regexp.MustCompile(`(?s)^\S+sh -l?c ['"]?(.*?)['"]?$`).ReplaceAllString(command, "$1")
}

func (c codexCall) readRetry(said string) error {
	switch {
	case strings.Contains(said, "status 401"):
		return c.retrying(c.notLoggedIn(said))
	case strings.Contains(said, "status: 429"): // it would wait in silence for as long as the server asks
		return c.limited(said)
	}
	return nil
}

// failure reads an error, which Codex gives only in words.
func (c codexCall) failure(said string) error {
	if regexp.MustCompile(`status 401|^Missing environment variable|(?i)(sign|log) in again`).MatchString(said) {
		return c.notLoggedIn(said)
	}
	return c.refused(0, said)
}

func (c codexCall) conclude(end ending) error { return c.verdict(end) }
