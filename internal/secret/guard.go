package secret

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mask = "[secret removed]"

// A Guard knows the user's own secrets by value, and others by their format. The zero value knows only formats.
type Guard struct{ own []finding }

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|_)(api)?(key|token|secret|password|passwd|pass)$`)
	})
	// A header alone is no key. Between the lines of one there may be quotes, a diff's marks, or the name of a cipher.
	keyBody = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY(.{0,120}?[A-Za-z0-9+/]{44,}=*)+(.{0,80}?-----END [A-Z0-9 ]*-----)?`)
	})
)

// Known collects the secrets in the environment and in the project's .env files.
func Known(root string) (g Guard) {
	entries := os.Environ()
	files, _ := fs.Glob(os.DirFS(root), ".env*") // the pattern is valid
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return !IsDotenv(file) }) {
		for name, value := range Dotenv(filepath.Join(root, file)) {
			entries = append(entries, name+"="+value)
		}
	}
	for _, entry := range entries {
		// A short or plain value, such as "postgres", is also an ordinary word.
		name, value, _ := strings.Cut(entry, "=")
		if len(value) >= 12 && strings.ContainsAny(value, "0123456789") && !filepath.IsAbs(value) && secretName().MatchString(name) {
			g.own = append(g.own, finding{"the value of " + name, value})
		}
	}
	slices.SortFunc(g.own, func(a, b finding) int {
		return cmp.Or(len(b.value)-len(a.value), strings.Compare(a.category, b.category))
	})
	return g
}

// Mask replaces each secret in a text.
func (g Guard) Mask(text string) string {
	if text = g.maskOwn(text); strings.Contains(text, "PRIVATE KEY") {
		text = keyBody().ReplaceAllString(text, mask)
	}
	var masked strings.Builder
	for line := range strings.Lines(text) {
		for _, f := range formatted(line) {
			line = strings.ReplaceAll(line, f.value, mask)
		}
		masked.WriteString(line)
	}
	return masked.String()
}

// MaskFile takes the user's own secrets out of a private log, as far as it can. Logs are too long to search for formats.
func (g Guard) MaskFile(name string) {
	if len(g.own) == 0 {
		return
	}
	data, _ := os.ReadFile(name)
	if masked := g.maskOwn(string(data)); masked != string(data) {
		_ = os.WriteFile(name, []byte(masked), 0o600)
	}
}

func (g Guard) maskOwn(text string) string {
	for _, f := range g.own {
		text = strings.ReplaceAll(text, f.value, mask)
	}
	return text
}

// Added names the secrets that a new version of a file has gained. In a test, only the user's own count, as tests make up tokens.
func (g Guard) Added(before, after string, isTest bool) (kinds []string) {
	found := slices.Clone(g.own)
	for line := range strings.Lines(after) {
		if !isTest {
			found = append(found, formatted(line)...)
		}
	}
	if !isTest && strings.Contains(after, "PRIVATE KEY") {
		for _, key := range keyBody().FindAllString(after, -1) {
			found = append(found, finding{"private key", key})
		}
	}
	for _, f := range found {
		if strings.Contains(after, f.value) && !strings.Contains(before, f.value) && !slices.Contains(kinds, f.category) {
			kinds = append(kinds, f.category)
		}
	}
	return kinds
}

// formatted finds the secrets of a known format. Few lines could hold one, and the others are not worth the patterns' time.
func formatted(line string) []finding {
	couldHold := strings.Contains(line, "://") && strings.Contains(line, "@") || strings.Contains(line, "PuTTY") || strings.Contains(line, "hooks.slack.com")
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`(){}[],", r) }) {
		couldHold = couldHold || len(word) >= 16 && (strings.ContainsAny(word, "0123456789") || strings.Contains(word, "AKIA"))
	}
	if !couldHold {
		return nil
	}
	return newScanner().find(line, newScanner().formats)
}
