package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"murmur8/internal/history"
)

func set(root string, f File, name, text string) error {
	key, err := f.Key(name)
	if err != nil {
		return err
	}
	setting, err := key.Parse(text)
	if err != nil {
		return err
	}
	return f.Store(root, setting)
}

func projectWith(t *testing.T, f File, content string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{".claude/" + filepath.Base(f.Path(root)): {Data: []byte(content)}}); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestLoadFillsGapsAndSurvivesJSON(t *testing.T) {
	t.Parallel()
	root := projectWith(t, retryFile(), `{"maxRetries": "0", "windowSize": null, "colour": 1}`)
	for name, value := range map[string]string{"model": "sonnet", "nigel.model": "opus", "codey.agent": "Command", "timeout": "90s", "allow": `["make"]`} {
		if err := set(root, agentFile(), name, value); err != nil {
			t.Fatal(err)
		}
	}
	all, err := Load(root)
	if err != nil {
		t.Fatal(err)
	}
	if r := all.Retry; r.MaxRetries != 0 || r.WindowSize != 10 || len(r.Strategies) != 5 || !all.Feedback.Enabled || all.Stack.TestTimeout != 0 {
		t.Errorf("got %+v", all)
	}
	if a := all.Agents; a.Timeout != 90*time.Second || a.Allow[0] != "make" ||
		a.For("nigel") != (Choice{"", "", "opus"}) || a.For("codey") != (Choice{"command", "", "sonnet"}) {
		t.Errorf("got %+v", a)
	}
	if len(all.Warnings) != 1 || !strings.Contains(all.Warnings[0], `"colour" has no effect. Valid keys: maxRetries`) {
		t.Errorf("warnings: %q", all.Warnings)
	}
	all.Warnings = nil
	var again All
	data, _ := json.Marshal(all)
	if err := json.Unmarshal(data, &again); err != nil || !reflect.DeepEqual(all, again) {
		t.Errorf("came back as %+v (%v)", again, err)
	}
}

func TestWrongValueInAFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file          File
		content, want string
	}{
		{retryFile(), "{\n\"maxRetries\": 1.5}", ":2: maxRetries must be a whole number"},
		{retryFile(), `{"strategies": {"alex": ["pray"]}}`, "retry, simplify-prompt"},
		{retryFile(), `[]`, "expected a JSON object"},
		{feedbackFile(), `{"minRating": 9}`, "from 1 to 5"},
		{stackFile(), `{"testCommand": ["go", "test"]}`, "must be text"},
		{stackFile(), `{"testPatterns": ["[a"]}`, "array of globs"},
		{stackFile(), `{"suites": [{"dir": "../other"}]}`, "a dir inside the project"},
		{stackFile(), `{"suites": [{"dir": "web", "cmd": "jest"}]}`, "command, format and report"},
		{costFile(), `{"inputPricePerMillion": "NaN"}`, "0 or more"},
		{agentFile(), "{\"stages\": {\n\"cass\": {\n\"agent\": \"hal\"}}}", ":3: cass.agent must be claude or copilot"},
	} {
		if _, err := Load(projectWith(t, c.file, c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.content, err, c.want)
		}
	}
}

func TestWhateverSetAcceptsLoads(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	values := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+ ]?[0-9]{0,3}\.?[0-9]{0,2}(e[0-9]{1,3}|s|M|ms)?`),
		rapid.SampledFrom([]string{"TRUE", "null", "[]", "{}", `["a", "<b>"]`, `{"cass": []}`, `{"a.b": "retry"}`, "Inf", "0x1p2", "0.00000001"}))
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom(Files()).Draw(t, "file")
		for _, key := range f.Keys {
			if setting, err := key.Parse(values.Draw(t, key.Name)); err == nil {
				doc, err := JSON([]Setting{setting})
				if _, ok := key.parse(key.stored(doc).String()); err != nil || !ok {
					t.Fatalf("%s is stored as %s (%v)", key.Name, doc, err)
				}
				if err := os.MkdirAll(filepath.Dir(f.Path(root)), 0o777); err != nil || os.WriteFile(f.Path(root), doc, 0o666) != nil {
					t.Fatal("cannot write", f.Path(root))
				}
				if _, err := load(root, f); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func TestParseDuration(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Duration{
		"30": 30 * time.Minute, "0.5": 30 * time.Second, "90s": 90 * time.Second, "10M": 10 * time.Minute,
		"0": 0, "-1": 0, "": 0, "soon": 0, "NaN": 0, "99999999999": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseDuration(%q) = %v, %v", text, got, err)
		}
	}
}

func TestSaveStackOnlyOnce(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	first := Stack{Language: "Go", Frameworks: []string{}, Tools: []string{}, TestTimeout: time.Minute}
	for _, s := range []Stack{first, {Language: "Rust"}} {
		if err := SaveStack(root, s); err != nil {
			t.Fatal(err)
		}
	}
	first.Strength, first.StrengthTimeout = new(true), 30*time.Second
	if all, err := Load(root); err != nil || !reflect.DeepEqual(all.Stack, first) {
		t.Errorf("got %+v, %v", all.Stack, err)
	}
}

func TestSwitchingOffSurvivesJSON(t *testing.T) {
	t.Parallel()
	all, err := Load(projectWith(t, stackFile(), `{"checks": [], "strength": false, "strengthTimeout": "5s"}`))
	var s Stack
	data, _ := json.Marshal(all.Stack)
	if err != nil || json.Unmarshal(data, &s) != nil || s.Checks == nil || *s.Strength || s.StrengthTimeout != 5*time.Second {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestCostPricesTheCacheApart(t *testing.T) {
	t.Parallel()
	tokens := history.Tokens{Input: 2195, Output: 1665, CacheRead: 1e6, CacheWrite: 1e6}
	if got := (Cost{3, 15}).Of(tokens); got != 4.082 { // 0.032 + 0.3 + 3.75
		t.Errorf("got %v", got)
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range Files() {
		_, section, _ := strings.Cut(string(page), "## "+f.Name+"-config")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, key := range f.Keys {
			if key.under == "" && !strings.Contains(section, "`"+key.Name+"`") {
				t.Errorf("%s-config %s is not in the docs", f.Name, key.Name)
			}
		}
	}
}
