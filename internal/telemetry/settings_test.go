package telemetry

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"murmur8/internal/secret"
)

func TestValuesLoseQuotesAndComments(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		" a ": "a", "a #c": "a", "a#c": "a#c", `"a #c"`: "a #c", `"a" # c`: "a", `'a' # it's`: "a", `"a'`: `"a'`,
		`"a"b"`: `a"b`, `$HOME\n`: `$HOME\n`, " # none": "", `""`: "", "a=b": "a=b",
	} {
		if got := secret.Unquote(value); got != want {
			t.Errorf("%q gave %q, want %q", value, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[^"]*`).Draw(t, "value")
		secret.Unquote(value) // any text has a reading
		if got := secret.Unquote(`"` + value + `" # note`); got != value {
			t.Fatalf("got %q", got)
		}
	})
}

func TestTheEnvironmentBeatsTheFileEvenWhenEmpty(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, ".env"), "\uFEFFMURMUR8_TELEMETRY_KEY=old\r\nnot a line\r\n export MURMUR8_TELEMETRY_URL = http://127.0.0.1/runs\r\n"+
		"MURMUR8_TELEMETRY_KEY=last-1234\r\n# MURMUR8_TELEMETRY_KEY=no\r\n")
	for _, name := range []string{"MURMUR8_TELEMETRY_URL", "MURMUR8_TELEMETRY_KEY"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	if s := Load(root); s.URL.Redacted() != "http://127.0.0.1/runs" || s.MaskedKey() != "****1234" {
		t.Errorf("got %+v", s)
	}
	t.Setenv("MURMUR8_TELEMETRY_URL", "")
	if message := Report(t.Context(), root, entry(), nil); message != "" {
		t.Errorf("telemetry is off, yet said %q", message)
	}
}
