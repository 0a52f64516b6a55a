package report

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"murmur8/internal/blueprint"
	"murmur8/internal/history"
	"murmur8/internal/proof"
	"murmur8/internal/testenv"
)

type browser struct {
	*testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, giveUp := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(giveUp)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// want compares a JavaScript expression's value, or what it promises, as a string.
func (b browser) want(expression, want string) {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		"(async all => String(await ("+expression+")))(selector => [...document.querySelectorAll(selector)])", chromedp.EvalAwaitPromise))
	if err != nil || got != want {
		b.Errorf("%s is %q, want %q (%v)", expression, got, want, err)
	}
}

func (b browser) prefer(scheme string) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.Fatal(err)
	}
}

// pageWith is the report of four proven features, and of one that has text wherever an agent can put some.
func pageWith(t *testing.T, text string) (url string) {
	t.Helper()
	root, odd := manyFeatures(t, 4), blueprint.Feature{Slug: `odd"><img src=x>`}
	evidence, err := proof.Evidence{
		Command: text, Limits: []string{text},
		Mappings: []blueprint.Mapping{{Criterion: blueprint.Criterion{Story: "a", ID: "AC-2", Title: text}, Tests: []blueprint.Row{{TestID: "T-1"}}}},
		Verdict:  proof.Verdict{Claims: []proof.Claim{{ID: "T-1", Files: []string{text}, Names: []string{text}}}},
	}.Render()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	must(os.MkdirAll(filepath.Join(root, odd.Dir()), 0o755))
	for name, content := range map[string]string{
		odd.Spec(): "# " + text, odd.Evidence(): evidence, odd.Dir() + "/story-a.md": "# " + text + "\n### AC-1: " + text,
		odd.Handoff("alex"): fmt.Sprintf("%s\n\n| a |\n|:-:|\n| %[1]s |\n\n```\"><img>\n%[1]s\n```\n", text),
	} {
		must(os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	commit := exec.Command("sh", "-c", `git add .blueprint && git -c user.name=T -c user.email=t@example.invalid commit -qm "$0"`,
		fmt.Sprintf("%s\n\n%s: null\n%s: %s", text, parentTrailer, featureTrailer, odd.Slug))
	commit.Dir, commit.Env = root, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	must(commit.Run())
	entries, _, err := history.Load(root)
	must(err)
	r, err := Gather(root, append(entries, history.Entry{
		Slug: odd.Slug, Status: text, Type: text, Reason: text, Gates: []history.Gate{{Decision: text}}, CompletedAt: history.Time{Time: time.Unix(2e9, 0)},
		Stages: history.Stages{text: {DurationMs: 1, Feedback: &history.Feedback{Issues: history.Issues{text}}}},
	}))
	must(err)
	page, err := r.HTML()
	must(err)
	file := filepath.Join(root, "report.html")
	must(os.WriteFile(file, page, 0o644))
	return "file://" + file
}

func TestInChromium(t *testing.T) {
	b := openBrowser(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	markup := fmt.Sprintf(`</pre></title>"><img src=%s><script>document.title=1</script>`, server.URL)
	b.prefer("light")
	b.do(chromedp.Navigate(pageWith(t, fmt.Sprintf("%s ![a](%s) [b](%[2]s) <%[2]s> \u202e&#x202e;\x1b[2J %s", markup, server.URL, strings.Repeat("wide", 50)))))

	// The system picks the theme, until the keyboard does.
	const isDark = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128"
	b.want(isDark, "false")
	b.prefer("dark")
	b.want(isDark, "true")
	b.do(chromedp.KeyEvent(kb.Tab + kb.ArrowRight))
	b.want(isDark, "false")

	// The keyboard filters the features and unfolds one, and shows where it is.
	b.do(chromedp.KeyEvent(kb.Tab + kb.ArrowRight))
	b.want("all('.feature').filter(f => f.checkVisibility()).map(f => f.querySelector('.badge').innerText)", "Unproven")
	b.want("all('.criteria').some(table => table.checkVisibility())", "false")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.want("all('.criteria').some(table => table.checkVisibility())", "true")
	b.want("getComputedStyle(document.activeElement).outlineStyle", "solid")

	// Text stays text.
	b.want("all('#only-open, details').map(e => e.open = !(e.checked = false)).length > 20", "true")
	b.want("all('img, script, a, [style], [src], [href]').length", "0")
	b.want("/[\\u202e\\x1b]/.test(document.body.textContent)", "false")
	for _, place := range []string{"h3", "h4", "h5", ".criteria th", ".criteria code", ".prose p", ".prose td", ".prose pre", ".diff ins", ".chain p", ".bars small"} {
		b.want(fmt.Sprintf("all(%q).some(e => e.textContent.includes(%q))", place, markup), "true")
	}

	// Nothing is wider than a small phone, and the bars are drawn.
	b.do(chromedp.EmulateViewport(320, 640))
	b.want("all('body *').filter(e => e.getBoundingClientRect().right > 320).map(e => e.outerHTML.slice(0, 60))", "")
	b.want("document.documentElement.scrollWidth <= 320", "true")
	b.want("all('.chart').map(chart => chart.querySelector('rect.codey').getBoundingClientRect().width > 20)", "true,true")

	// Even markup that got in could fetch nothing.
	b.want(fmt.Sprintf("new Promise(done => Object.assign(new Image(), {onload: done, onerror: done, src: %q})).then(e => e.type)", server.URL), "error")
	if n := requests.Load(); n > 0 {
		t.Errorf("the page made %d requests", n)
	}
}
