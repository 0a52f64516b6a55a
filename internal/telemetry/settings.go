package telemetry

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"murmur8/internal/blueprint"
)

// Settings say where records go.
type Settings struct {
	URL       *url.URL // nil when telemetry is off
	BadURL    bool     // one is set, but it is no http or https URL
	QueuePath string
	key       string
	timeout   time.Duration
}

// Load reads the settings from the environment, and then the project's .env.
func Load(root string) Settings {
	file := dotenv(filepath.Join(root, ".env"))
	get := func(name string) string {
		value, ok := os.LookupEnv(name)
		if !ok {
			value = file[name]
		}
		return unquote(value)
	}
	s := Settings{
		QueuePath: cmp.Or(get("MURMUR8_TELEMETRY_QUEUE"), ".claude/telemetry-failed.json"),
		key:       get("MURMUR8_TELEMETRY_KEY"),
		timeout:   10 * time.Second,
	}
	if !filepath.IsAbs(s.QueuePath) {
		s.QueuePath = filepath.Join(root, s.QueuePath)
	}
	address := get("MURMUR8_TELEMETRY_URL")
	if u, err := url.Parse(address); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		s.URL = u
	} else {
		s.BadURL = address != ""
	}
	return s
}

// MaskedKey shows enough of the key to tell which one it is, or "" if there is none.
func (s Settings) MaskedKey() string {
	key := []rune(s.key)
	switch {
	case len(key) == 0:
		return ""
	case len(key) <= 4:
		return "****"
	}
	return "****" + string(key[len(key)-4:])
}

// dotenv reads values literally and skips what it cannot read. The file is the
// application's too, so a library's expansion or syntax error would be wrong here.
func dotenv(path string) map[string]string {
	values := map[string]string{}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return values
	}
	data, _ := os.ReadFile(path) // unreadable is the same as unset
	for line := range strings.Lines(blueprint.Text(data)) {
		if name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "="); ok {
			values[strings.TrimSpace(name)] = value
		}
	}
	return values
}

// unquote removes a value's outer quotes, and a comment after it.
func unquote(value string) string {
	parts := regexp.MustCompile(`(?s)^(?:\s*"(.*?)"|\s*'(.*?)'|(.*?))(?:\s+#.*|\s*)$`).FindStringSubmatch(value)
	return parts[1] + parts[2] + strings.TrimSpace(parts[3])
}
