package testrun

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"murmur8/internal/config"
)

// allowedCommands lists the project's own test, build, lint and format commands.
func allowedCommands(cmd *command, manager string, stacks ...config.Stack) []string {
	var allowed []string
	for _, c := range cmd.calls {
		if c.source == fromLine && c.isNarrow() {
			allowed = append(allowed, c.text)
		}
	}
	if pkg, ok := readPackage(cmd.root); ok {
		if !isPackageManager(manager) {
			manager = "npm"
		}
		for name := range pkg.Scripts {
			kind, variant, _ := strings.Cut(name, ":")
			if oneOf(kind, "test build lint format fmt typecheck type-check check") && !strings.Contains(variant, "watch") {
				allowed = append(allowed, manager+" run "+name)
			}
		}
		if pkg.Scripts["test"] != "" {
			allowed = append(allowed, manager+" test")
		}
	}
	tools := map[string]string{
		"eslint": "npx eslint", "biome": "npx biome", "oxlint": "npx oxlint", "prettier": "npx prettier", "typescript": "npx tsc",
		"ruff": "ruff", "flake8": "flake8", "black": "black", "mypy": "mypy",
		"golangci-lint": "golangci-lint run", "staticcheck": "staticcheck", "rubocop": "bundle exec rubocop",
	}
	for _, stack := range stacks {
		for _, tool := range append([]string{stack.Linter}, stack.Tools...) {
			allowed = append(allowed, tools[strings.ToLower(tool)])
		}
	}
	slices.Sort(allowed)
	return slices.DeleteFunc(slices.Compact(allowed), func(line string) bool { return line == "" })
}

// isNarrow reports whether the call is safe to grant as a prefix: more words
// after it cannot make it run any program at all.
func (c call) isNarrow() bool {
	if len(c.words) == 0 || isBuiltin(c.words[0]) {
		return false
	}
	program := path.Base(c.words[0])
	switch {
	case slices.ContainsFunc(runners(), func(r runner) bool { return r.matches(c) }), isOtherRunner(c):
		return true
	case isPackageManager(program), isInterpreter(program), oneOf(program, "make just task go cargo"):
		return cmp.Or(c.operands()...) != ""
	}
	return strings.Contains(c.words[0], "/") || oneOf(program, "tsc eslint tox nox golangci-lint staticcheck ruff mypy flake8 rubocop")
}
