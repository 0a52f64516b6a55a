package testrun

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/config"
	"murmur8/internal/proc"
)

const (
	maxCheckOutput = 4 << 20
	fixChecks      = `murmur8 stack-config set checks '["COMMAND"]'`
)

// CheckResult is the outcome of one of the project's own checks.
type CheckResult struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Output  string `json:"output,omitempty"` // only for a failure, with paths relative to the project
	Cut     bool   `json:"cut,omitempty"`    // the output was too long to keep whole
}

// Check runs the project's linter, type checker and build in dir. An error is
// a check that gave no verdict.
func (s Suite) Check(ctx context.Context, dir string) ([]CheckResult, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("run the project's checks: %w", err)
	}
	var results []CheckResult
	for _, line := range s.Checks {
		result, err := s.runCheck(ctx, dir, line)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (s Suite) runCheck(ctx context.Context, root, line string) (CheckResult, error) {
	limit := cmp.Or(s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("%w: the check %q did not end within %s; allow more with: murmur8 stack-config set testTimeout MINUTES", ErrTimeout, line, limit))
	defer cancel()
	dir := root
	if calls, _ := splitCalls(line, fromLine); len(calls) > 0 && calls[0].program() == "cd" {
		dir = filepath.Join(root, cmp.Or(calls[0].operands()...))
	}
	defer dropNewCargoLock(dir)()
	var output head
	code, err := proc.Run(ctx, proc.Spec{
		Args: proc.Shell(line), Dir: root, Stdout: &output, Stderr: &output,
		Env: plainEnv("CI=true", "PYTHONDONTWRITEBYTECODE=1", "PATH="+strings.Join(searchPath(dir), ":")),
	})
	if code == 0 {
		return CheckResult{Command: line, Passed: true}, err
	}
	text := strings.ReplaceAll(clip(cleanText(output.text), maxCheckOutput), root+"/", "")
	return CheckResult{Command: line, Output: strings.ReplaceAll(text, root, "."), Cut: len(output.text) == maxCheckOutput}, err
}

// A head keeps the start of a check's output.
type head struct{ text []byte }

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), maxCheckOutput-len(h.text))]...)
	return len(p), nil
}

// resolveChecks refuses a configured check that could never complain of
// anything new. With none configured, it detects them.
func (s Suite) resolveChecks(root string, configured []string) ([]string, error) {
	if configured == nil {
		checks := detectChecks(root, ".")
		// A workspace's own scripts are taken to cover its packages.
		covered := slices.ContainsFunc(checks, func(line string) bool { return isPackageManager(strings.Fields(line)[0]) })
		for _, p := range s.Parts {
			if !covered || !exists(root, p.Dir+"/package.json") {
				checks = append(checks, slices.DeleteFunc(detectChecks(root, p.Dir), func(line string) bool { return slices.Contains(checks, line) })...)
			}
		}
		return checks, nil
	}
	for _, line := range configured {
		cmd, err := parseCommand(root, line)
		var reason string
		switch {
		case err != nil:
			reason = "is not a valid shell line"
		case cmd.checkEnds() != nil:
			reason = "starts a watcher, which never ends"
		case cmd.checkInstalled() != nil:
			reason = "needs a program that is not installed"
		default:
			continue
		}
		return nil, fmt.Errorf("the check %q %s; correct it with: %s", line, reason, fixChecks)
	}
	return slices.Clone(configured), nil
}

// detectChecks returns the checks that a folder of the project declares, as far
// as they are installed, end by themselves and leave the sources alone.
func detectChecks(root, folder string) []string {
	dir := filepath.Join(root, folder)
	declared := slices.Concat(goChecks(root, dir), nodeChecks(dir, nodeManager(root, folder)), pythonChecks(dir), rustChecks(dir), rubyChecks(dir))
	var checks []string
	for _, line := range declared {
		if isFitCheck(dir, line) {
			checks = append(checks, inFolder(folder, line))
		}
	}
	return checks
}

// isFitCheck also follows the line into the packages of a workspace.
func isFitCheck(dir, line string) bool {
	cmd, err := parseCommand(dir, line)
	return err == nil && cmd.checkEnds() == nil && cmd.checkInstalled() == nil && !slices.ContainsFunc(cmd.calls, func(c call) bool {
		return c.rewrites() || c.downloads(dir) || slices.ContainsFunc(c.inEachMember(dir), func(member config.Suite) bool {
			return !isFitCheck(filepath.Join(dir, member.Dir), member.Command)
		})
	})
}

func goChecks(root, dir string) []string {
	if !exists(dir, "go.mod") {
		return nil
	}
	checks := []string{"go vet ./...", "go build -o /dev/null ./..."}
	if configs := strings.Fields(".golangci.yml .golangci.yaml .golangci.toml .golangci.json"); exists(dir, configs...) || exists(root, configs...) {
		// Within its usual limits, which of the old issues it shows varies from run to run.
		checks = append(checks, "golangci-lint run --fix=false --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0")
	}
	return checks
}

func nodeChecks(dir, manager string) []string {
	pkg, _ := readPackage(dir)
	var checks []string
	typed := false
	for _, name := range those(func(name string) bool { return pkg.Scripts[name] != "" }, "lint typecheck type-check check-types build") {
		checks = append(checks, manager+" run "+name)
		typed = typed || strings.Contains(name, "type") || slices.Contains(strings.Fields(pkg.Scripts[name]), "tsc")
	}
	if !typed && exists(dir, "tsconfig.json") && pkg.dependsOn("typescript") {
		checks = append(checks, "npx tsc --noEmit")
	}
	return checks
}

func pythonChecks(dir string) []string {
	declares := mentionedIn(readText(dir, "pyproject.toml") + readText(dir, "setup.cfg") + readText(dir, "tox.ini"))
	var checks []string
	if exists(dir, "ruff.toml", ".ruff.toml") || declares("[tool.ruff") {
		checks = append(checks, "ruff check --no-fix --no-cache .")
	}
	if exists(dir, ".flake8") || declares("[flake8]") {
		checks = append(checks, "flake8 --extend-exclude=.venv,venv,node_modules")
	}
	if exists(dir, "mypy.ini", ".mypy.ini") || declares("[tool.mypy") || declares("[mypy]") {
		checks = append(checks, mypyCommand(dir))
	}
	return checks
}

// mypyCommand leaves the choice of files to a config that makes one.
func mypyCommand(dir string) string {
	for name := range strings.FieldsSeq("mypy.ini .mypy.ini pyproject.toml setup.cfg") {
		if regexp.MustCompile(`(?m)^\[(tool\.)?mypy\].*\n(([^\[\n].*)?\n)*(files|packages|modules)\s*=`).MatchString(readText(dir, name)) {
			return "mypy"
		}
	}
	return "mypy ."
}

func rustChecks(dir string) []string {
	switch {
	case !exists(dir, "Cargo.toml"):
		return nil
	case findProgram(dir, "cargo-clippy") != "" && (exists(dir, "clippy.toml", ".clippy.toml") || strings.Contains(readText(dir, "Cargo.toml"), "lints.clippy")):
		return []string{"cargo clippy --workspace"}
	}
	return []string{"cargo check --workspace"}
}

func rubyChecks(dir string) []string {
	switch {
	case !exists(dir, ".rubocop.yml") || findProgram(dir, "rubocop") == "":
		return nil
	case strings.Contains(readText(dir, "Gemfile"), "rubocop"):
		return []string{"bundle exec rubocop"}
	}
	return []string{"rubocop"}
}

// rewrites reports whether the call changes source files.
func (c call) rewrites() bool {
	has := func(flags string) bool {
		return slices.ContainsFunc(c.args(), func(arg string) bool { return oneOf(strings.TrimSuffix(arg, "=true"), flags) })
	}
	switch program, verb := c.program(), cmp.Or(c.operands()...); {
	case has("--fix --fix-only --write --apply --apply-unsafe --autocorrect --autocorrect-all --auto-correct --in-place"):
		return true
	case oneOf(program, "prettier gofmt goimports gofumpt shfmt"):
		return has("-w")
	case oneOf(program, "rubocop sed"):
		return has("-a -A -x -i")
	case oneOf(program, "black isort rustfmt oxfmt lint-staged"), oneOf(program+":"+verb, "ruff:format cargo:fmt go:fmt deno:fmt dprint:fmt gts:fix vue-cli-service:lint"):
		return !has("--check --check-only --diff --no-fix")
	}
	return false
}

// downloads reports whether the call would have npx fetch its program.
func (c call) downloads(dir string) bool {
	return len(c.words) > 1 && oneOf(c.words[0], "npx pnpx bunx") && findProgram(dir, c.unwrapped()[0]) == ""
}
