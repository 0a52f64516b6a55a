package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func supplyUsage(t *testing.T, name, value string) {
	t.Helper()
	for _, other := range []string{"ON_LLM_END_EVENTS_JSON", "ON_LLM_END_EVENTS_FILE", "ON_LLM_END_USAGE_JSON", "RUNTIME_STAGE_ECONOMICS_JSON"} {
		t.Setenv("MURMUR8_"+other, "")
	}
	t.Setenv(name, value)
}

func TestEverySourceSuppliesTheOriginalsTotals(t *testing.T) {
	const economics, derived = "MURMUR8_RUNTIME_STAGE_ECONOMICS_JSON", "MURMUR8_ON_LLM_END_USAGE_JSON"
	var expected map[string]string
	data, _ := os.ReadFile("testdata/usage/usage-env.json")
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	lines, _ := os.ReadFile("testdata/usage/usage-events.jsonl")
	array := "[" + strings.Join(strings.Fields(string(lines)), ",\n") + "]"
	saved := func(text string) string {
		file := filepath.Join(t.TempDir(), "events")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	for _, source := range [][2]string{
		{"MURMUR8_ON_LLM_END_EVENTS_FILE", "usage/usage-events.jsonl"},
		{"MURMUR8_ON_LLM_END_EVENTS_FILE", saved("\uFEFF" + strings.ReplaceAll(string(lines), "\n", "\r\n\r\n"))},
		{"MURMUR8_ON_LLM_END_EVENTS_FILE", saved(array)},
		{"MURMUR8_ON_LLM_END_EVENTS_JSON", array},
		{derived, expected[derived]},
		{economics, expected[economics]},
	} {
		supplyUsage(t, source[0], source[1])
		for stage, want := range gjson.Parse(expected[economics]).Map() {
			got, err := SuppliedUsage("testdata", stage)
			if err != nil || got == nil || got.Input != want.Get("tokens.input").Int() || got.Output != want.Get("tokens.output").Int() {
				t.Fatalf("%v: %s has %+v, %v; want %s", source, stage, got, err, want)
			}
			if priced := source[0] == economics; priced != (got.Cost != nil) || priced && *got.Cost != want.Get("cost").Num {
				t.Errorf("%v: %s costs %v", source, stage, got.Cost)
			}
		}
		if got, _ := SuppliedUsage("testdata", "codey-plan"); got != nil {
			t.Errorf("%v: a stage with no count has %+v", source, got)
		}
	}
}

func TestSuppliedUsageIsNeverAGuess(t *testing.T) {
	supplyUsage(t, "MURMUR8_ON_LLM_END_EVENTS_JSON", `[{"stage":"alex","inputTokens":"9"},{"stage":"alex","inputTokens":-9},
		{"stage":"nigel-spec","inputTokens":1,"cost":0.5},{"stage":"nigel","inputTokens":2,"total_nano_aiu":7000}]`)
	if got, _ := SuppliedUsage(".", "alex"); got != nil {
		t.Errorf("text and negative counts gave %+v", got)
	}
	if got, _ := SuppliedUsage(".", "nigel-spec", "nigel-tests"); got == nil || got.Input != 3 || got.Cost != nil {
		t.Errorf("partly priced events gave %+v", got)
	}

	root := t.TempDir()
	supplyUsage(t, "MURMUR8_ON_LLM_END_EVENTS_FILE", "events")
	if got, err := SuppliedUsage(root, "alex"); got != nil || err != nil {
		t.Errorf("a missing file gave %+v, %v", got, err)
	}
	if err := os.WriteFile(filepath.Join(root, "events"), []byte(`{"stage":"alex","inputTokens":1}`+"\n{oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := SuppliedUsage(root, "alex"); got != nil || err == nil || !strings.Contains(err.Error(), "events:2") {
		t.Errorf("a bad line gave %+v, %v", got, err)
	}
}
