package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

func opencode() cli {
	return cli{
		name: "opencode", title: "opencode", pkg: "opencode-ai", marker: "OPENCODE",
		login: "run `opencode auth login`, or set your provider's key",
		adapt: func(t *transcript) adapter { return &opencodeCall{transcript: t} },
	}
}

type opencodeCall struct {
	*transcript
	cost float64
}

func (c *opencodeCall) launch(string) (child, error) {
	const inline = "OPENCODE_CONFIG_CONTENT" // laid over the user's files
	config := c.req.getenv(inline)
	for _, setting := range [][2]string{
		{"agent.murmur8", fmt.Sprintf(`{"mode":"primary","prompt":%s,"permission":{%s}}`, asJSON(c.req.System), c.permissions())},
		{"snapshot", "false"},  // the engine takes its own
		{"formatter", "false"}, // it would run commands that were not granted
		{"lsp", "false"},
	} {
		var err error
		if config, err = sjson.SetRaw(config, setting[0], setting[1]); err != nil {
			return child{}, fmt.Errorf("%s: %w", inline, err)
		}
	}
	return child{
		args: append([]string{
			"opencode", "run", "--format=json", "--agent=murmur8", "--print-logs", "--log-level=ERROR",
			"--title=murmur8 " + c.req.Slug, // or a request is spent on one
		}, c.req.modelFlag()...),
		env:   []string{inline + "=" + config},
		stdin: c.req.Prompt, onStdout: c.read, onStderr: c.readRetry,
	}, nil
}

// permissions are written out in order, because the last rule that matches wins.
// A denied tool is left out of the request.
func (c *opencodeCall) permissions() string {
	rules := `"*":"deny","grep":"allow","glob":"allow",` +
		`"read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow","*.env.sample":"allow"}`
	rules += `,"external_directory":{"*":"deny"`
	for _, dir := range c.req.ReadDirs {
		rules += "," + asJSON(dir+"/*") + `:"allow"`
	}
	if rules += "}"; !c.req.Edits {
		return rules
	}
	rules += `,"edit":{"*":"allow",".git":"deny",".git/*":"deny"},"bash":{"*":"deny"`
	for _, prefix := range c.req.granted() {
		rules += "," + asJSON(prefix+" *") + `:"allow"`
	}
	return rules + "}"
}

func (c *opencodeCall) read(line []byte) error {
	event := gjson.ParseBytes(line)
	switch part := event.Get("part"); event.Get("type").Str {
	case "step_start":
		c.req.report("thinking")
	case "text":
		return c.sayWhole(part.Get("text").Str)
	case "tool_use":
		use := c.describe(part.Get("tool").Str, part.Get("state.input"))
		c.req.report(use)
		if strings.Contains(part.Get("state.error").Str, "a rule which prevents you") {
			c.denied = append(c.denied, use)
		}
	case "step_finish":
		return c.finishStep(part)
	case "error":
		failure := event.Get("error")
		said := cmp.Or(failure.Get("data.message").Str, failure.Get("name").Str)
		c.fault = c.refused(failure.Get("data.statusCode").Int(), said)
		if failure.Get("name").Str == "ProviderAuthError" {
			c.fault = c.notLoggedIn(said)
		}
	}
	return nil
}

func (c *opencodeCall) finishStep(step gjson.Result) error {
	used := step.Get("tokens")
	c.count(Usage{
		Input: used.Get("input").Int(), Output: used.Get("output").Int() + used.Get("reasoning").Int(), Model: c.req.Model,
		CacheRead: used.Get("cache.read").Int(), CacheWrite: used.Get("cache.write").Int(),
	})
	if c.cost += step.Get("cost").Num; c.cost > 0 { // 0 also stands for a model with no known price
		c.usage.Cost = &c.cost
	}
	reason := step.Get("reason").Str
	c.finished = reason == "stop"
	if !c.finished && reason != "tool-calls" { // after a broken stream it would ask again for ever
		return c.broken("the model's response was cut off (finish reason " + reason + ")")
	}
	return nil
}

// readRetry reads the log, the only place where retries show. It gives no
// status, and at a limit opencode would wait for as long as the server asks.
func (c *opencodeCall) readRetry(line []byte) error {
	match := regexp.MustCompile(`message="stream error".* error\.error="(.*)"`).FindSubmatch(line)
	if match != nil && namesLimit(string(match[1])) {
		return c.limited(string(match[1]))
	}
	return nil
}

func (c *opencodeCall) conclude(end ending) error { return c.verdict(end) }
