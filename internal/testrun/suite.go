// Package testrun detects a project's stack, runs its tests with the real
// runner, and reads a result for each test.
package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"murmur8/internal/plain"
)

const defaultTimeout = 10 * time.Minute

// Suite is a project's test command and what follows from it. It is plain
// data, so that a run can pin it at the start.
type Suite struct {
	Command string        `json:"command"`
	Runner  string        `json:"runner,omitempty"`  // "" for a command of no known runner
	Guessed bool          `json:"guessed,omitempty"` // only the stack's label names Runner
	Report  string        `json:"report,omitempty"`  // a glob for the command's JUnit files
	Timeout time.Duration `json:"timeout,omitempty"`

	Patterns []string `json:"patterns,omitempty"` // the project's own globs for test files
	Regexps  []string `json:"regexps,omitempty"`  // and its regular expressions
	Named    []string `json:"named,omitempty"`    // scripts and setup files that the command or a config names
	Allowed  []string `json:"allowed,omitempty"`  // the project's own build, lint and format commands
	Checks   []string `json:"checks,omitempty"`   // its linter, type checker and build
	Builds   []string `json:"builds,omitempty"`   // folders that its build fills, each from "/"

	Parts []Part `json:"parts,omitempty"` // for a project with several suites, which then has no Runner
}

// IsTest reports whether a project-relative path is a test, or a fixture,
// snapshot or mock of one.
func (s Suite) IsTest(file string) bool {
	if len(s.Parts) > 0 {
		return matchAny(s.Patterns, file) || slices.ContainsFunc(s.Parts, func(p Part) bool { return p.hasTest(file) })
	}
	if matchAny(s.Patterns, file) || matchAny(runnerNamed(s.Runner).tests, file) {
		return true
	}
	if s.Guessed && matchAny(runnerNamed("").tests, file) {
		return true
	}
	return slices.ContainsFunc(s.Regexps, func(expr string) bool {
		matched, _ := regexp.MatchString(expr, "/"+file)
		return matched
	})
}

// matchAny reports whether a glob matches the file. As in .gitignore, one with
// no slash matches at any depth, and one that ends in a slash takes a folder.
func matchAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		} else if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // the folder's content, not a file that has its name
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "./"), file)
	})
}

// IsSource reports whether a path is program source, by its extension.
func IsSource(file string) bool {
	const extensions = " .go .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .py .pyx .rs .rb .java .kt .kts" +
		" .scala .groovy .clj .cs .fs .vb .c .h .cc .cpp .cxx .hpp .m .mm .swift .php .pl .pm .lua .dart .ex .exs" +
		" .erl .hs .ml .elm .r .jl .zig .nim .sh .bash .zsh .ps1 .sql "
	return strings.Contains(extensions, " "+strings.ToLower(path.Ext(file))+" ")
}

// Commands returns the command prefixes that an agent's shell may run.
func (s Suite) Commands() []string {
	all := slices.Concat(runnerNamed(s.Runner).commands, s.Allowed)
	for _, p := range s.Parts {
		if all = append(all, p.Commands()...); p.Dir != "." {
			all = append(all, "cd "+plain.ShellWord(p.Dir))
		}
	}
	for _, check := range s.Checks {
		calls, _ := splitCalls(check, fromLine)
		for _, c := range calls {
			if c.isNarrow() && !slices.ContainsFunc(all, func(prefix string) bool { return strings.HasPrefix(c.text, prefix+" ") }) {
				all = append(all, c.text)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Naming says where the runner finds tests and how an id goes into a name.
func (s Suite) Naming() string {
	if len(s.Parts) > 0 {
		return s.partsNaming()
	}
	return runnerNamed(s.Runner).naming
}

// Caches returns the names of folders that running tests leaves behind.
func (s Suite) Caches() []string {
	caches := slices.Concat([]string{"node_modules", "__pycache__", ".pytest_cache"}, runnerNamed(s.Runner).caches, s.Builds)
	for _, p := range s.Parts {
		for _, name := range p.Caches() {
			if path.IsAbs(name) {
				name = path.Join("/", p.Dir, name)
			}
			if !slices.Contains(caches, name) {
				caches = append(caches, name)
			}
		}
	}
	return caches
}
