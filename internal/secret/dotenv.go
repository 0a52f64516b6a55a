package secret

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
)

// Dotenv reads a .env file. It takes values literally and skips what it cannot read.
// The file is the application's too, so a library's expansion or syntax error would be wrong here.
func Dotenv(path string) map[string]string {
	values := map[string]string{}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return values
	}
	data, _ := os.ReadFile(path) // unreadable is the same as unset
	for line := range strings.Lines(blueprint.Text(data)) {
		if name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "="); ok {
			values[strings.TrimSpace(name)] = Unquote(value)
		}
	}
	return values
}

// Unquote removes a value's outer quotes, and a comment after it.
func Unquote(value string) string {
	parts := regexp.MustCompile(`(?s)^(?:\s*"(.*?)"|\s*'(.*?)'|(.*?))(?:\s+#.*|\s*)$`).FindStringSubmatch(value)
	return parts[1] + parts[2] + strings.TrimSpace(parts[3])
}

// IsDotenv reports whether a file is .env or a variant such as .env.local, and not a sample of one.
func IsDotenv(name string) bool {
	base := strings.ToLower(filepath.Base(name))
	return base == ".env" || strings.HasPrefix(base, ".env.") && !slices.Contains([]string{".example", ".sample", ".template"}, filepath.Ext(base))
}
