package agent

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func copilot() cli {
	return cli{
		name: "copilot", title: "Copilot CLI", pkg: "@github/copilot", marker: "COPILOT_CLI",
		login: "run `copilot login`, or set COPILOT_GITHUB_TOKEN",
		adapt: func(t *transcript) adapter { return &copilotCall{transcript: t, uses: map[string]string{}} },
	}
}

type copilotCall struct {
	*transcript
	usageFile string            // the stream has no token counts
	uses      map[string]string // tool uses in words, by id
	partial   replyText         // of the message under way
}

func (c *copilotCall) launch(scratch string) (child, error) {
	c.usageFile = filepath.Join(scratch, "usage.json")
	args := []string{
		"copilot", "--output-format=json", "--usage-output-file=" + c.usageFile,
		"--no-custom-instructions", "--disable-builtin-mcps", "--disallow-temp-dir",
		"--deny-tool=read(.env)", "--deny-tool=read(.env.*)",
	}
	tools := "view,grep,rg,glob" // the names depend on the model's family
	if c.req.Edits {
		tools += ",create,edit,apply_patch,bash,read_bash"
		// Its tool for new files makes no folders.
		args = append(args, "--allow-tool=write", "--deny-tool=write(.git/**)", "--allow-tool=shell(mkdir:*)")
	}
	for _, prefix := range c.req.granted() {
		args = append(args, "--allow-tool=shell("+copilotStem(prefix)+":*)")
	}
	return child{
		args:  slices.Concat(args, []string{"--available-tools=" + tools}, c.req.modelFlag(), c.req.dirFlags("--add-dir"), c.pictures()),
		env:   []string{"COPILOT_ALLOW_ALL=false"},
		stdin: c.req.wholePrompt(), onStdout: c.read,
	}, nil
}

// pictures attaches those that the prompt names. With a provider of the user's
// own, the view tool reports success and sends the model nothing.
func (c *copilotCall) pictures() (flags []string) {
	for _, dir := range c.req.ReadDirs {
		entries, _ := os.ReadDir(dir) // it has just been copied
		for _, entry := range entries {
			file := filepath.Join(dir, entry.Name())
			isPicture := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(file)))
			if isPicture && strings.Contains(c.req.Prompt, file) {
				flags = append(flags, "--attachment="+file)
			}
		}
	}
	return flags
}

// copilotStem is as much of a command as Copilot CLI compares: the program, and
// for those that it knows, the subcommand. A longer rule would never match.
func copilotStem(command string) string {
	words := strings.Fields(command)
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	known := strings.Fields("bundle cargo composer dotnet gh git go gradle mvn npm npx pip pnpm poetry yarn")
	if len(words) > 1 && slices.Contains(known, words[0]) && !strings.HasPrefix(words[1], "-") {
		return words[0] + " " + words[1]
	}
	return words[0]
}

func (c *copilotCall) read(line []byte) error {
	event := gjson.ParseBytes(line)
	switch data := event.Get("data"); event.Get("type").Str {
	case "assistant.reasoning_delta":
		c.req.report("thinking")
	case "assistant.message_delta":
		piece := data.Get("deltaContent").Str
		if err := c.partial.add(piece); err != nil {
			return err
		}
		return c.live.write([]byte(piece))
	case "assistant.message":
		c.refusals = 0
		c.partial.Reset()
		_ = c.live.flush() // it only reports
		return c.say(data.Get("content").Str)
	case "assistant.turn_end":
		// Text that met the output token limit gets no message, and the next turn continues it.
		if cut := c.partial.String(); cut != "" {
			c.partial.Reset()
			err := c.say(cut)
			c.midText = true
			return err
		}
	case "tool.execution_start":
		use := c.describe(data.Get("toolName").Str, data.Get("arguments"))
		c.uses[data.Get("toolCallId").Str] = use
		c.req.report(use)
	case "tool.execution_complete":
		if data.Get("error.code").Str == "denied" {
			c.denied = append(c.denied, c.uses[data.Get("toolCallId").Str])
		}
	case "model.call_failure":
		c.partial.Reset()
		if data.Get("statusCode").Int() == http.StatusTooManyRequests {
			return c.retrying(c.limited(data.Get("errorMessage").Str))
		}
	case "session.error":
		said := data.Get("message").Str
		c.fault = c.refused(data.Get("statusCode").Int(), said)
		if data.Get("errorType").Str == "authentication" {
			c.fault = c.notLoggedIn(said)
		}
	case "result":
		if c.finished = event.Get("exitCode").Int() == 0; c.finished {
			c.fault = nil // it recovered
		}
	}
	return nil
}

func (c *copilotCall) conclude(end ending) error {
	data, _ := os.ReadFile(c.usageFile) // without it, the usage is unknown
	for model, metrics := range gjson.GetBytes(data, "modelMetrics").ForEach {
		used := metrics.Get("usage")
		c.countInclusive(Usage{
			Input: used.Get("inputTokens").Int(), Output: used.Get("outputTokens").Int(), Model: model.Str,
			CacheRead: used.Get("cacheReadTokens").Int(), CacheWrite: used.Get("cacheWriteTokens").Int(),
		})
	}
	if c.fault == nil && !c.finished && strings.Contains(strings.ToLower(end.stderr), "authenticat") {
		said, _, _ := strings.Cut(end.stderr, "\n")
		return c.notLoggedIn(said)
	}
	return c.verdict(end)
}
