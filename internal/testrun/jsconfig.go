package testrun

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const jsString = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`"

// A jsConfig is the text of a runner's config. That is a program, which is not
// run here, so only values written out as strings are seen.
type jsConfig struct{ dir, text string }

// jsConfigs reads the configs that match or that the command names, and the
// local files that they import, which it adds to those that steer the suite.
func jsConfigs(s *Suite, root, pattern string) []jsConfig {
	var configs []jsConfig
	files := append(glob(root, "{,*/,packages/*/}"+pattern), s.Named...)
	seen := map[string]bool{}
	for i := 0; i < len(files); i++ {
		if seen[files[i]] {
			continue
		}
		seen[files[i]] = true
		config := jsConfig{path.Dir(files[i]), readText(root, files[i])}
		configs = append(configs, config)
		for _, m := range regexp.MustCompile(`(?:from|import|require\()\s*['"](\.[^'"]*(?:jest|vite|config)[^'"]*)['"]`).FindAllStringSubmatch(config.text, -1) {
			imported := config.resolve(root, m[1])
			files, s.Named = append(files, imported...), append(s.Named, imported...)
		}
	}
	return configs
}

// strings returns the strings in the values of the keys, which are a regular expression.
func (c jsConfig) strings(keys string) []string {
	const nested = `(?:` + jsString + `|[^\]}])*`
	value := regexp.MustCompile(`\b(?:` + keys + `)['"]?\s*:\s*(\[` + nested + `|\{` + nested + `|[\w.]*\([^)]*|` + jsString + `)`)
	var found []string
	for _, m := range value.FindAllStringSubmatch(c.text, -1) {
		for _, quoted := range regexp.MustCompile(jsString).FindAllString(m[1], -1) {
			found = append(found, strings.NewReplacer(`\\`, `\`, "<rootDir>/", "./").Replace(quoted[1:len(quoted)-1]))
		}
	}
	return found
}

// globs returns a key's globs, with groups such as ?(x|y) written as braces.
func (c jsConfig) globs(key string) []string {
	var globs []string
	for _, pattern := range c.strings(key) {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		pattern = regexp.MustCompile(`[?*]\(([^()]*)\)`).ReplaceAllString(pattern, "{$1,}")
		pattern = regexp.MustCompile(`[+@]?\(([^()]*)\)`).ReplaceAllString(pattern, "{$1}")
		globs = append(globs, path.Join(c.dir, strings.ReplaceAll(pattern, "|", ",")))
	}
	return globs
}

// files returns the project's files that the keys name.
func (c jsConfig) files(root, keys string) []string {
	var files []string
	for _, name := range c.strings(keys) {
		files = append(files, c.resolve(root, name)...)
	}
	return files
}

func (c jsConfig) resolve(root, name string) []string {
	for _, suffix := range []string{"", ".js", ".ts", ".cjs", ".mjs", ".tsx", "/index.js", "/index.ts"} {
		file := path.Join(c.dir, name+suffix)
		if filepath.IsLocal(file) && exists(root, file) && IsSource(file) && !strings.Contains(file, "node_modules/") {
			return []string{file}
		}
	}
	return nil
}
