package testrun

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"murmur8/internal/config"
)

// Resolve works out how to run the tests of the project at root, and refuses a
// command that cannot give a verdict. Empty fields of stack are detected.
func Resolve(root string, stack config.Stack) (Suite, error) {
	for _, glob := range append([]string{stack.TestReport}, stack.TestPatterns...) {
		if !doublestar.ValidatePattern(glob) {
			return Suite{}, fmt.Errorf("%q is not a valid glob; correct testPatterns or testReport with: murmur8 stack-config set", glob)
		}
	}
	s, err := resolveSeveral(root, stack)
	if err == nil && len(s.Parts) == 0 {
		s, err = resolveOne(root, stack)
	}
	if err != nil {
		return Suite{}, err
	}
	s.Timeout, s.Patterns = cmp.Or(stack.TestTimeout, defaultTimeout), append(s.Patterns, stack.TestPatterns...)
	s.Checks, err = s.resolveChecks(root, stack.Checks)
	return s, err
}

// resolveSeveral gives no parts for a project with one suite.
func resolveSeveral(root string, stack config.Stack) (Suite, error) {
	if len(stack.Suites) > 0 {
		return resolveParts(root, stack.Suites)
	}
	line, isOwn := testCommand(root, stack)
	// ./... stops at the edge of a module, so it misses the rest of a workspace.
	if !isOwn || line == goRunner().command && len(goWorkspace(root)) > 1 {
		return resolveParts(root, detectSuites(root))
	}
	if line == goRunner().command {
		if nested := nestedGoModules(root, "."); len(nested) > 0 {
			return resolveParts(root, goSuites(append([]string{"."}, nested...)...))
		}
	}
	cmd, err := parseCommand(root, line)
	if err != nil {
		return Suite{}, err
	}
	return splitWorkspace(cmd)
}

// testCommand returns the folder's command, which is its own unless it only
// stands in for a missing test script.
func testCommand(root string, stack config.Stack) (line string, isOwn bool) {
	detected, _ := Detect(root)
	label := cmp.Or(stack.TestRunner, detected.TestRunner)
	line = strings.TrimSpace(stack.TestCommand)
	if line == "" && runnerNamed(label).name == runnerNamed(detected.TestRunner).name && (stack.TestRunner == "" || detected.TestRunner != "") {
		line = detected.TestCommand
	}
	line = cmp.Or(line, runnerNamed(label).command)
	if pkg, ok := readPackage(root); ok && pkg.lacksScriptFor(line) {
		return pkg.defaultCommand(label), len(glob(root, "{test/*,jest.config,vitest.config,vitest.workspace}"+jsExtension)) > 0
	}
	return line, line != ""
}

func resolveOne(root string, stack config.Stack) (Suite, error) {
	line, _ := testCommand(root, stack)
	if line == "" {
		return Suite{}, fmt.Errorf("%w; name one with: %s", ErrNoSuite, fixCommand)
	}
	cmd, err := parseCommand(root, asManaged(root, line))
	if err != nil {
		return Suite{}, err
	}
	if err := cmp.Or(cmd.checkEnds(), cmd.checkInstalled()); err != nil {
		return Suite{}, err
	}
	detected, _ := Detect(root)
	s := Suite{
		Command: cmd.line,
		Report:  stack.TestReport,
		Named:   cmd.files,
		Allowed: allowedCommands(cmd, cmp.Or(stack.PackageManager, detected.PackageManager), stack, detected),
	}
	s.Runner, s.Guessed = cmd.runner(cmp.Or(stack.TestRunner, detected.TestRunner))
	if settings := runnerNamed(s.Runner).settings; settings != nil {
		settings(&s, cmd)
	}
	slices.Sort(s.Named)
	s.Named = slices.Compact(s.Named)
	return s, nil
}

// asManaged puts the package manager before a bare runner that only it can
// find. For node_modules and a .venv, searchPath is enough.
func asManaged(root, line string) string {
	calls, _ := splitCalls(line, fromLine)
	if len(calls) != 1 || len(calls[0].words) == 0 || len(calls[0].assigns) > 0 || !strings.HasPrefix(line, calls[0].words[0]) {
		return line
	}
	program := calls[0].words[0]
	isPython := oneOf(program, "pytest python python3") && !isVirtualEnv(root, ".venv") && !isVirtualEnv(root, "venv")
	for _, manager := range []struct {
		launcher string
		applies  bool
	}{
		{"bundle exec", program == "rspec" && strings.Contains(readText(root, "Gemfile")+readText(root, "Gemfile.lock"), "rspec")},
		{"yarn run", oneOf(program, nodeRunners) && exists(root, ".pnp.cjs")},
		{"poetry run", isPython && exists(root, "poetry.lock")},
		{"pipenv run", isPython && exists(root, "Pipfile.lock")},
	} {
		if manager.applies && findProgram(root, strings.Fields(manager.launcher)[0]) != "" {
			return manager.launcher + " " + line
		}
	}
	if program == "python" && findProgram(root, program) == "" {
		return "python3" + strings.TrimPrefix(line, program)
	}
	return line
}
