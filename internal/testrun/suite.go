// Package testrun detects a project's stack, runs its tests with the real
// runner, and reads a result for each test.
package testrun

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"murmur8/internal/config"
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
}

// Resolve works out how to run the tests of the project at root, and refuses a
// command that cannot give a verdict. Empty fields of stack are detected.
func Resolve(root string, stack config.Stack) (Suite, error) {
	detected, _ := Detect(root)
	label := cmp.Or(stack.TestRunner, detected.TestRunner)
	line := strings.TrimSpace(stack.TestCommand)
	if line == "" && (stack.TestRunner == "" || stack.TestRunner == detected.TestRunner) {
		line = detected.TestCommand
	}
	if line == "" {
		line = runnerNamed(label).command
	}
	if pkg, ok := readPackage(root); ok && pkg.lacksScriptFor(line) {
		line = pkg.defaultCommand(label)
	}
	if line == "" {
		return Suite{}, fmt.Errorf("%w; name one with: %s", ErrNoSuite, fixCommand)
	}
	cmd, err := parseCommand(root, line)
	if err != nil {
		return Suite{}, err
	}
	if err := cmp.Or(cmd.checkEnds(), cmd.checkInstalled()); err != nil {
		return Suite{}, err
	}
	for _, glob := range append([]string{stack.TestReport}, stack.TestPatterns...) {
		if !doublestar.ValidatePattern(glob) {
			return Suite{}, fmt.Errorf("%q is not a valid glob; correct testPatterns or testReport with: murmur8 stack-config set", glob)
		}
	}

	s := Suite{
		Command:  line,
		Report:   stack.TestReport,
		Timeout:  cmp.Or(stack.TestTimeout, defaultTimeout),
		Patterns: slices.Clone(stack.TestPatterns),
		Named:    cmd.files,
		Allowed:  allowedCommands(cmd, cmp.Or(stack.PackageManager, detected.PackageManager), stack, detected),
	}
	s.Runner, s.Guessed = cmd.runner(label)
	if settings := runnerNamed(s.Runner).settings; settings != nil {
		settings(&s, cmd)
	}
	slices.Sort(s.Named)
	s.Named = slices.Compact(s.Named)
	s.Checks, err = resolveChecks(root, stack.Checks)
	return s, err
}

// IsTest reports whether a project-relative path is a test, or a fixture,
// snapshot or mock of one.
func (s Suite) IsTest(file string) bool {
	if matchAny(s.Patterns, file) || matchAny(runnerNamed(s.Runner).tests, file) {
		return true
	}
	if s.Guessed && matchAny(junitRunner().tests, file) {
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
func (s Suite) Naming() string { return runnerNamed(s.Runner).naming }

// Caches returns the names of folders that running tests leaves behind.
func (s Suite) Caches() []string {
	return append([]string{"node_modules", "__pycache__", ".pytest_cache"}, runnerNamed(s.Runner).caches...)
}
