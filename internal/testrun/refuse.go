package testrun

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The ways in which a run gives no verdict.
var (
	ErrNoSuite  = errors.New("no test command is known for this project")
	ErrNoRunner = errors.New("the test runner is not installed")
	ErrWatcher  = errors.New("the test command starts a watcher, which never ends")
	ErrTimeout  = errors.New("the tests ran out of time")
)

const fixCommand = `murmur8 stack-config set testCommand "COMMAND"`

func noRunnerError(evidence string) error {
	return fmt.Errorf("%w: %s; install it with the project's dependencies, or name another command with: %s", ErrNoRunner, evidence, fixCommand)
}

func watcherError(evidence string) error {
	return fmt.Errorf("%w (%s); name a command that runs the tests once with: %s", ErrWatcher, evidence, fixCommand)
}

// checkEnds refuses a command that is sure to start a watcher.
func (cmd *command) checkEnds() error {
	for _, c := range cmd.calls {
		if c.source != fromFile && c.watches() {
			return watcherError(c.text)
		}
	}
	return nil
}

func (c call) watches() bool {
	args := c.args()
	if oneOf(c.program(), "nodemon ptw pytest-watch pytest-watcher pytest_watch watchexec entr chokidar onchange gow air bacon cargo-watch guard watch") {
		return true
	}
	if len(args) > 0 && oneOf(c.program()+":"+args[0], "cargo:watch vitest:watch vitest:dev tsx:watch ginkgo:watch") {
		return true
	}
	for i, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		off := value == "false" || i+1 < len(args) && args[i+1] == "false"
		if !off && (oneOf(flag, "--watch --watchAll --watch-all --watch-path --looponfail") ||
			oneOf(c.program()+flag, "vitest-w mocha-w ava-w tsc-w pytest-f")) {
			return true
		}
	}
	return false
}

// checkInstalled looks for the programs that the command runs. It stops at a
// step after which only the shell can tell, such as cd or an installation.
func (cmd *command) checkInstalled() error {
	for i, c := range cmd.calls {
		if c.source == fromFile {
			continue
		}
		if len(c.words) == 0 || isBuiltin(c.words[0]) || slices.Contains(c.assigns, "PATH") {
			break
		}
		programs := []string{c.words[0]}
		if c.words[0] == "npx" && oneOf(c.unwrapped()[0], nodeRunners) { // or npx would download it
			programs = append(programs, c.program())
		}
		for _, program := range programs {
			builtEarlier := i > 0 && strings.Contains(program, "/")
			if !builtEarlier && !strings.ContainsAny(program, "$`~*") && findProgram(cmd.root, program) == "" {
				return noRunnerError(program + " was not found")
			}
		}
		if c.program() == "pytest" && strings.HasPrefix(filepath.Base(c.words[0]), "python") && len(c.assigns) == 0 {
			if python := findProgram(cmd.root, c.words[0]); python != "" && lacksPytest(python) {
				return noRunnerError(c.words[0] + " has no module named pytest")
			}
		}
		if slices.ContainsFunc(c.args(), func(arg string) bool { return oneOf(arg, "install ci sync") }) {
			break
		}
	}
	return nil
}

// searchPath is PATH as the project's package manager would set it.
func searchPath(dir string) []string {
	var dirs []string
	inProject := true
	for parent := ""; dir != parent; parent, dir = dir, filepath.Dir(dir) {
		for _, name := range []string{".venv", "venv"} {
			if inProject && isVirtualEnv(dir, name) {
				dirs = append(dirs, filepath.Join(dir, name, "bin"))
			}
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			inProject = false
		}
		bin := filepath.Join(dir, "node_modules", ".bin")
		if _, err := os.Stat(bin); err == nil {
			dirs = append(dirs, bin)
		}
	}
	return append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
}

// findProgram returns the file that a shell in dir would run, or "".
func findProgram(dir, name string) string {
	dir, _ = filepath.Abs(dir)
	dirs := searchPath(dir)
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	} else if strings.Contains(name, "/") {
		dirs = []string{dir}
	}
	for _, dir := range dirs {
		if file, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return file
		}
	}
	return ""
}
