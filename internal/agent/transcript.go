package agent

import (
	"cmp"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A transcript gathers a reply from a CLI's events.
type transcript struct {
	cli cli
	req Request

	text    replyText
	midText bool       // the next text continues the last, in mid-line
	live    lineWriter // text as it is generated, which the CLI may yet abandon
	denied  []string

	usage      Usage
	mostOutput int64 // of any one model

	refusals int   // requests in a row that the API refused
	finished bool  // the CLI said that the turn is complete
	fault    error // why the CLI said that it is not
}

func newTranscript(c cli, req Request) *transcript {
	return &transcript{cli: c, req: req, live: lineWriter{onLine: func(line []byte) error {
		req.reportBlock(string(line))
		return nil
	}}}
}

// say adds a message to the reply, on a line of its own.
func (t *transcript) say(message string) error {
	if said := t.text.String(); !t.midText && message != "" && said != "" && !strings.HasSuffix(said, "\n") {
		message = "\n" + message
	}
	t.midText = false
	return t.text.add(message)
}

// sayWhole is say for a CLI that shows no text until a message is complete.
func (t *transcript) sayWhole(message string) error {
	return cmp.Or(t.live.write([]byte(message)), t.live.flush(), t.say(message))
}

// count adds one model's tokens. The model that wrote most is named.
func (t *transcript) count(used Usage) {
	t.usage.Input += used.Input
	t.usage.Output += used.Output
	t.usage.CacheRead += used.CacheRead
	t.usage.CacheWrite += used.CacheWrite
	if used.Output >= t.mostOutput {
		t.mostOutput, t.usage.Model = used.Output, used.Model
	}
}

// countInclusive is count for a CLI whose input figure includes the cached tokens.
func (t *transcript) countInclusive(used Usage) {
	used.Input = max(0, used.Input-used.CacheRead-used.CacheWrite)
	t.count(used)
}

func (t *transcript) reply() Reply {
	reply := Reply{Text: t.text.String(), Denied: t.denied}
	if u := t.usage; u.Input+u.Output+u.CacheRead+u.CacheWrite > 0 {
		reply.Usage = &u
	}
	return reply
}

// describe puts a use of any CLI's tool into words.
func (t *transcript) describe(tool string, input gjson.Result) string {
	verb := "using " + tool
	switch strings.ToLower(tool) {
	case "read", "read_file", "view":
		verb = "reading"
	case "write", "write_file", "create":
		verb = "writing"
	case "edit", "replace", "apply_patch":
		verb = "editing"
	case "bash", "run_shell_command":
		verb = "running"
	case "grep", "grep_search", "rg":
		verb = "searching for"
	case "glob":
		verb = "listing"
	}
	object := firstOfType(input, gjson.String, "command", "pattern", "file_path", "filePath", "path").Str
	return phrase(verb, strings.TrimPrefix(object, t.req.Dir+string(filepath.Separator)))
}

// retrying notes that the CLI will ask again after a refusal. One retry may
// bring a refreshed token or a free slot. More only take minutes.
func (t *transcript) retrying(failure error) error {
	if t.refusals++; t.refusals > 1 {
		return failure
	}
	return nil
}

// verdict judges a run by what the CLI said, since some exit with 0 regardless.
func (t *transcript) verdict(end ending) error {
	if t.fault == nil && (!t.finished || end.code != 0) {
		return t.stopped(end)
	}
	return t.fault
}

// refused is the failure for an API error. The status is 0 when the CLI gives only words.
func (t *transcript) refused(status int64, said string) error {
	switch {
	case status == http.StatusUnauthorized:
		return t.notLoggedIn(said)
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired, namesLimit(said):
		return t.limited(said)
	}
	return t.broken(said)
}

func namesLimit(apiError string) bool {
	return regexp.MustCompile(`(?i)(rate|usage).?limit|quota|too many requests|credit balance|out of credits`).MatchString(apiError)
}

func (t *transcript) notLoggedIn(said string) error {
	return failf(NotLoggedIn, "%s could not log in (%s): %s", t.cli.title, said, t.cli.login)
}

func (t *transcript) limited(said string) error {
	return failf(UsageLimit, "%s reached a usage limit (%s); resume when it has reset", t.cli.title, said)
}

func (t *transcript) broken(said string) error {
	return failf(Broken, "%s failed: %s", t.cli.title, said)
}

func (t *transcript) stopped(end ending) error {
	return failf(Broken, "%s stopped before it finished (%s); if this repeats, update it", t.cli.title, end)
}
