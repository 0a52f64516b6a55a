package testrun

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// unwrapped returns the words after launchers such as npx, env and python -m.
func (c call) unwrapped() []string {
	words := c.words
	for len(words) > 1 {
		program := path.Base(words[0])
		var rest []string
		switch {
		case oneOf(program, "npx pnpx bunx uvx env exec time timeout nice cross-env c8 nyc xvfb-run"):
			rest = words[1:]
		case isPackageManager(program) && oneOf(words[1], "exec dlx x"),
			oneOf(program, "uv poetry pipenv pdm hatch bundle") && oneOf(words[1], "run exec"):
			rest = words[2:]
		case oneOf(program, "yarn pnpm") && oneOf(words[1], nodeRunners):
			rest = words[1:]
		case (strings.HasPrefix(program, "python") || program == "coverage") && slices.Contains(words, "-m"):
			rest = words[slices.Index(words, "-m")+1:]
		case program == "node":
			if i := slices.IndexFunc(words, isPackageBin); i > 0 {
				rest = words[i:]
			}
		}
		// Skip the launcher's flags, assignments and durations.
		i := slices.IndexFunc(rest, func(word string) bool {
			return word != "" && !strings.ContainsAny(word[:1], "-0123456789") && !strings.Contains(word, "=")
		})
		if i < 0 {
			break
		}
		words = rest[i:]
	}
	return words
}

func isPackageBin(word string) bool {
	return strings.Contains(word, "node_modules/") && oneOf(programName(word), nodeRunners)
}

func programName(word string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(word), ".js"), ".mjs")
}

// program is the name of what the call really runs.
func (c call) program() string {
	if len(c.words) == 0 {
		return ""
	}
	return programName(c.unwrapped()[0])
}

func (c call) args() []string {
	if len(c.words) == 0 {
		return nil
	}
	return c.unwrapped()[1:]
}

// operands returns the arguments that are not flags.
func (c call) operands() []string {
	return slices.DeleteFunc(slices.Clone(c.args()), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// values returns what the call gives to the flags, as "flag value" or "flag=value".
func (c call) values(flags string) []string {
	var values []string
	for i, word := range c.words {
		if flag, value, joined := strings.Cut(word, "="); joined && oneOf(flag, flags) {
			values = append(values, value)
		} else if oneOf(word, flags) && i+1 < len(c.words) {
			values = append(values, c.words[i+1])
		}
	}
	return values
}

// script returns the package.json script that a package manager is asked to run.
func (c call) script() string {
	operands := c.operands()
	switch {
	case !isPackageManager(c.program()) || len(operands) == 0 || c.program() == "bun" && operands[0] == "test":
		return ""
	case oneOf(operands[0], "run run-script") && len(operands) > 1:
		return operands[1]
	case operands[0] == "t":
		return "test"
	}
	return operands[0]
}

// scripts returns those of a package's scripts that the call runs, in order.
func (c call) scripts(defined map[string]string) []string {
	asked := []string{c.script()}
	switch {
	case c.workspaceScript() != "": // which is the packages' own
		return nil
	case c.program() == "node":
		asked = c.values("--run")
	case oneOf(c.program(), "npm-run-all run-s run-p concurrently"):
		asked = slices.DeleteFunc(slices.Sorted(maps.Keys(defined)), func(name string) bool {
			return !matchAny(c.operands(), name) && !matchAny(c.operands(), "npm:"+name)
		})
	}
	var names []string
	for _, name := range asked {
		if name != "" && defined[name] != "" {
			names = append(names, "pre"+name, name, "post"+name)
		}
	}
	return names
}

// namedFiles returns the paths that may be a script or config file of the call.
func (c call) namedFiles() []string {
	program := c.program()
	switch program {
	case "":
		return nil
	case "make":
		return append(c.values("-f --file"), "GNUmakefile", "makefile", "Makefile")
	case "just":
		return []string{"justfile", "Justfile"}
	case "task":
		return []string{"Taskfile.yml", "Taskfile.yaml"}
	case "nox":
		return []string{"noxfile.py"}
	}
	var files []string
	for _, file := range c.values("-c --config -r --require --import --loader --env-file --test-reporter --test-global-setup --setupFiles --setupFilesAfterEnv") {
		if manifestKeys(path.Base(file)) == nil {
			files = append(files, file, file+".js")
		}
	}
	if first := c.unwrapped()[0]; strings.Contains(first, "/") {
		files = append(files, first)
	}
	if isInterpreter(program) && len(c.operands()) > 0 && !slices.ContainsFunc(c.args(), func(arg string) bool { return oneOf(arg, "--test --check") }) {
		files = append(files, c.operands()[0])
	}
	return files
}

func isPackageManager(program string) bool { return oneOf(program, "npm pnpm yarn bun") }

func isShell(program string) bool { return oneOf(program, "sh bash dash zsh . source") }

func isInterpreter(program string) bool {
	return isShell(program) || oneOf(program, "node tsx ts-node ruby perl php") || strings.HasPrefix(program, "python")
}

func isBuiltin(word string) bool {
	return oneOf(word, ". : alias cd command eval exec exit export function pushd read set source trap type ulimit umask unset wait")
}
