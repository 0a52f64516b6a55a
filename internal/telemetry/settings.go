package telemetry

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"murmur8/internal/secret"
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
	file := secret.Dotenv(filepath.Join(root, ".env"))
	get := func(name string) string {
		if value, ok := os.LookupEnv(name); ok {
			return secret.Unquote(value)
		}
		return file[name]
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
