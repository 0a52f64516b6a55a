package telemetry

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"murmur8/internal/blueprint"
	"murmur8/internal/history"
	"murmur8/internal/testenv"
)

// A portal is a loopback server and a project that reports to it.
type portal struct {
	Settings
	root    string
	server  *httptest.Server
	mu      sync.Mutex
	bodies  []string
	request *http.Request // the last one
}

func newPortal(t *testing.T, answer http.HandlerFunc) *portal {
	t.Helper()
	p := &portal{root: t.TempDir()}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.mu.Lock()
		p.bodies, p.request = append(p.bodies, string(body)), r
		p.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		answer(w, r)
	}))
	t.Cleanup(p.server.Close)
	address, _ := url.Parse(p.server.URL + "/runs?team=hush")
	p.Settings = Settings{URL: address, QueuePath: filepath.Join(p.root, "failed.json"), key: "portal-key", timeout: time.Minute}
	return p
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func entry() history.Entry { return history.Entry{Slug: "fees", Status: "success", RunID: "run-1"} }

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestTheWireIsTheOriginalsPlusLineage(t *testing.T) {
	t.Setenv("GITHUB_ACTOR", "sample-user")
	for kind, ending := range map[string]string{"feature": "}", "refinement": `,"diffs":[{"path":"a.md","diff":"+<b> & é"}]}`} {
		p := newPortal(t, answering(201, `{"id":"srv-7"}`))
		for _, args := range [][]string{{"init", "-q"}, {"remote", "add", "origin", "git@example.org:sample-library.git"}} {
			if out, err := exec.Command(testenv.Program(t, "git"), append([]string{"-C", p.root}, args...)...).CombinedOutput(); err != nil {
				t.Fatal(string(out))
			}
		}
		sample := readText("testdata", "wire-feature.json")
		dir := filepath.Join(p.root, blueprint.Feature{Slug: "room-booking"}.Dir())
		write(t, filepath.Join(dir, "FEATURE_SPEC.md"), gjson.Get(sample, "featureSpec").Str)
		write(t, filepath.Join(dir, "story-changes.md"), "not a story")
		for _, story := range gjson.Get(sample, "stories").Array() {
			write(t, filepath.Join(dir, "story-"+story.Get("title").Str+".md"), story.Get("content").Str)
		}
		wire, e := readText("testdata", "wire-"+kind+".json"), entry()
		if err := json.Unmarshal([]byte(wire), &e); err != nil {
			t.Fatal(err)
		}

		message := p.report(t.Context(), p.root, e, []Diff{{"a.md", "+<b> & é"}})
		if message != "[murmur8] telemetry recorded as srv-7" {
			t.Fatal(message)
		}
		if want := `{"runId":"run-1",` + wire[1:len(wire)-1] + ending; p.bodies[0] != want {
			t.Errorf("got  %s\nwant %s", p.bodies[0], want)
		}
		if r := p.request; r.Method != "POST" || r.RequestURI != "/runs?team=hush" || r.ContentLength <= 0 ||
			r.Header.Get("Authorization") != "Bearer portal-key" || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the request was %+v", r)
		}
	}
}

func TestAFailedRefinementIsSentAsItWent(t *testing.T) {
	t.Parallel()
	p, e := newPortal(t, answering(200, "")), entry()
	p.key, e.Type, e.FailedStage, e.PausedAfter = "", "refinement", "nigel-spec", "cass"
	e.Stages = history.Stages{"nigel-spec": {Status: "failed", Feedback: &history.Feedback{About: "cass", Rating: 2}}}
	p.report(t.Context(), p.root, e, nil)
	_, got, _ := strings.Cut(p.bodies[0], `"repoName"`)
	if want := `:null,"commitHash":null,"stages":{"nigel-spec":{"durationMs":0,"status":"failed"}},"feedback":{"nigel":{"about":"cass","rating":2,"issues":[]}},` +
		`"type":"refinement","parentRunId":null,"failedStage":"nigel-spec","pausedAfter":"cass","diffs":[]}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if header, sent := p.request.Header["Authorization"]; sent {
		t.Errorf("with no key, the header was %q", header)
	}
}

func TestOnlyFailuresThatMayPassAreQueued(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		says   string
		queued int
	}{
		"slow":     {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "did not answer", 1},
		"refusing": {nil, "connection refused", 1},
		"401":      {answering(401, "bad key portal-key"), "HTTP 401 bad key ****; check MURMUR8_TELEMETRY_KEY", 1},
		"500":      {answering(500, "\x1b[2Jdown\n"+strings.Repeat("é", 999)), "HTTP 500 down " + strings.Repeat("é", 295) + " (queued", 1},
		"redirect": {answering(307, ""), "HTTP 307; redirects are not followed", 1},
		"400":      {answering(400, ""), "HTTP 400 (not queued)", 0},
		"422":      {answering(422, "no slug"), "HTTP 422 no slug (not queued)", 0},
	} {
		p := newPortal(t, c.answer)
		switch name {
		case "slow":
			p.timeout = 50 * time.Millisecond
		case "refusing":
			p.server.Close()
		}
		message := p.report(t.Context(), p.root, entry(), nil)
		p.server.Close()
		if !strings.HasPrefix(message, "[murmur8] telemetry NOT recorded: ") || !strings.Contains(message, c.says) || strings.Contains(message, "hush") {
			t.Errorf("%s: %s", name, message)
		}
		if queued, err := p.Queued(); err != nil || len(queued) != c.queued || len(p.bodies) > 1 {
			t.Errorf("%s: %d queued after %d requests, %v", name, len(queued), len(p.bodies), err)
		}
	}
}

func TestASecretIsNeitherSentNorQueuedNorShown(t *testing.T) {
	t.Parallel()
	p, token := newPortal(t, answering(500, "")), "ghp_"+strings.Repeat("q7Lm2Zr9x", 4)
	write(t, filepath.Join(p.root, blueprint.Feature{Slug: "fees"}.Dir(), "story-pay.md"), "# Pay\n\nLog in with "+token+".\n")
	message := p.report(t.Context(), p.root, entry(), nil)
	if !strings.HasSuffix(message, "(Github authentication) in stories.0.content (pay), line 3 (not queued)") || strings.Contains(message, token[:8]) {
		t.Error(message)
	}
	if _, err := os.Stat(p.QueuePath); err == nil || len(p.bodies) > 0 {
		t.Error("it was sent or queued")
	}

	write(t, p.QueuePath, `[{"run":{"featureSpec":"`+token+`"}},{"run":{"`+token+`":1}}]`)
	resent, err := p.Resend(t.Context())
	if err != nil || len(resent.Dropped) != 2 || strings.Contains(fmt.Sprint(resent), token) || len(p.bodies) > 0 || readText("", p.QueuePath) != "[]" {
		t.Errorf("resend gave %+v, %v", resent, err)
	}
}

func TestResendDrainsTheOriginalsQueue(t *testing.T) {
	t.Parallel()
	p := newPortal(t, answering(200, ""))
	write(t, p.QueuePath, readText("testdata", "telemetry-failed.json"))
	resent, err := p.Resend(t.Context())
	if err != nil || resent.Delivered != 2 || p.bodies[0] != readText("testdata", "wire-feature.json") || readText("", p.QueuePath) != "[]" {
		t.Errorf("got %+v, %v, after sending %s", resent, err, p.bodies)
	}
}

func TestResendKeepsWhatMayYetPassAndWhatArrivesMeanwhile(t *testing.T) {
	t.Parallel()
	var p *portal
	p = newPortal(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := int(gjson.GetBytes(body, "answer").Int())
		if status == 200 {
			if err := p.enqueue("new", []byte("{}")); err != nil {
				t.Error(err)
			}
		}
		w.WriteHeader(status)
	})
	write(t, p.QueuePath, `[{"run":{"answer":500},"mine":1},{"run":{"answer":422}},{"answer":200}]`)
	resent, err := p.Resend(t.Context())
	if err != nil || resent.Attempted != 3 || resent.Delivered != 1 || resent.Remaining != 1 || len(resent.Dropped) != 1 {
		t.Errorf("got %+v, %v", resent, err)
	}
	if left := compact([]byte(readText("", p.QueuePath))); left != `[{"run":{"answer":500},"mine":1},{"runId":"new","run":{}}]` {
		t.Errorf("left %s", left)
	}
	p.server.Close()
	if resent, _ := p.Resend(t.Context()); resent.Attempted != 1 || resent.Remaining != 2 {
		t.Errorf("with the server gone: %+v", resent)
	}
}

func TestTheQueueKeepsTheNewestFifty(t *testing.T) {
	t.Parallel()
	p := newPortal(t, answering(503, ""))
	write(t, p.QueuePath, `[{"runId":"oldest"}`+strings.Repeat(`,{"runId":"old"}`, queueLimit-1)+"]")
	p.report(t.Context(), p.root, entry(), nil)
	if got := gjson.Get(readText("", p.QueuePath), "[#,0.runId,49.runId]").Raw; got != `[50,"old","run-1"]` {
		t.Error(got)
	}
}

func TestACorruptQueueIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"[\n{oops", "\n{}"} {
		p := newPortal(t, answering(500, ""))
		write(t, p.QueuePath, content)
		message := p.report(t.Context(), p.root, entry(), nil)
		_, err := p.Resend(t.Context())
		if !strings.Contains(message, "not queued: "+p.QueuePath+":2:") || err == nil || readText("", p.QueuePath) != content {
			t.Errorf("%q: %s; resend: %v", content, message, err)
		}
	}
}
