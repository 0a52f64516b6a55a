package testrun

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"murmur8/internal/proc"
)

func pytestRunner() runner {
	return runner{
		name:     "pytest",
		command:  "pytest",
		matches:  func(c call) bool { return oneOf(c.program(), "pytest py.test pytest-3") },
		prepare:  preparePytest,
		read:     readRecords(pytestFault),
		settings: pytestSettings,
		tests:    []string{"{test_*,*_test,conftest}.py", "test*.{txt,rst}", "**/{test,tests,__snapshots__}/**"},
		steering: []string{
			"{,.}pytest.{ini,toml}", "{conftest,sitecustomize,usercustomize,murmur8_report}.py", "./{,src/}{pytest,_pytest,pluggy}{.py,/**/*.py}",
			"**/{sitecustomize,murmur8_report}/**", "./*.dist-info/entry_points.txt",
		},
		manifest: []string{"pyproject.toml", "setup.cfg", "tox.ini"},
		commands: []string{"pytest", "python -m pytest", "python3 -m pytest"},
		caches:   []string{".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", "htmlcov"},
		naming: "pytest finds functions named test_* in files named test_*.py; give each file a name that no other test file has. " +
			"Put the id in the function's name: T-1.1 becomes test_t1_1_what_it_checks.",
	}
}

func preparePytest(j *job) error {
	if _, err := j.install("murmur8_report.py"); err != nil {
		return err
	}
	options := "-o " + strconv.Quote("cache_dir="+filepath.Join(j.scratch, "cache"))
	j.env = append(j.env, "PYTEST_PLUGINS="+strings.TrimSuffix("murmur8_report,"+os.Getenv("PYTEST_PLUGINS"), ","),
		"PYTEST_ADDOPTS="+os.Getenv("PYTEST_ADDOPTS")+" "+options)
	return j.preparePython()
}

// preparePython lets Python find the hook in the scratch folder.
func (j *job) preparePython() error {
	j.narrowToFiles()
	j.env = append(j.env, "COVERAGE_FILE="+filepath.Join(j.scratch, "coverage"))
	paths := j.scratch
	// Otherwise the package is missing, or is an installed copy that no change here would reach.
	// A src with more in it may be a package itself, whose modules could hide Python's own.
	if len(glob(j.dir, "src/*.py")) == 0 && len(glob(j.dir, "src/*/__init__.py")) == 1 {
		paths += ":" + filepath.Join(j.dir, "src")
	}
	return j.prepend("PYTHONPATH", paths, ":", "pytest", "python", "python3", "uv", "poetry", "pipenv", "coverage")
}

// isolateBytecode keeps Python from the project's __pycache__ folders: it trusts
// them even after an edit, if size and second are the same. Libraries stay
// compiled in the user's cache, and the project's own code never does.
func (j *job) isolateBytecode() {
	cache, _ := os.UserCacheDir()
	prefix := filepath.Join(cmp.Or(cache, j.scratch), "murmur8", "bytecode")
	j.env = append(j.env, "PYTHONPYCACHEPREFIX="+prefix)
	forget := func() {
		_ = os.RemoveAll(filepath.Join(prefix, j.scratch))
		entries, _ := os.ReadDir(filepath.Join(prefix, j.dir))
		for _, entry := range entries {
			if !isVirtualEnv(j.dir, entry.Name()) {
				_ = os.RemoveAll(filepath.Join(prefix, j.dir, entry.Name()))
			}
		}
		for dir := j.dir; dir != "/" && os.Remove(filepath.Join(prefix, dir)) == nil; { // while empty
			dir = filepath.Dir(dir)
		}
	}
	forget()
	j.cleanup = append(j.cleanup, forget)
}

func lacksPytest(python string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	const probe = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec('pytest') else 3)"
	code, _ := proc.Run(ctx, proc.Spec{Args: []string{python, "-B", "-c", probe}})
	return code == 3
}

// pytestFault reports whether a test file failed to collect by a mistake of its own.
func pytestFault(j *job, file, output string) bool {
	if m := regexp.MustCompile(`(?s)E +File "([^"]+)".*\nE +(Syntax|Indentation|Tab)Error`).FindStringSubmatch(output); m != nil {
		return j.relative(m[1]) == file || j.IsTest(j.relative(m[1]))
	}
	// With no exception to show, it is pytest that objects: to a mark, parameters or the file's name.
	return regexp.MustCompile(`(?m)^E +NameError`).MatchString(output) || !regexp.MustCompile(`(?m)^(E |SystemExit)`).MatchString(output)
}

// pytestSettings adds the project's python_files and its local plugins.
func pytestSettings(s *Suite, cmd *command) {
	texts := []string{cmd.line}
	for _, file := range append(glob(cmd.root, "{{,.}pytest.{ini,toml},pyproject.toml,setup.cfg,tox.ini,{,test/,tests/}conftest.py}"), s.Named...) {
		texts = append(texts, readText(cmd.root, file))
	}
	text := strings.Join(texts, "\n")
	values := func(key string) (words []string) {
		for _, m := range regexp.MustCompile(`(?m)`+key+`(\[[^\]]*|\([^)]*|.*(?:\n[ \t]+\S.*)*)`).FindAllStringSubmatch(text, -1) {
			words = append(words, regexp.MustCompile(`[\w.*?/-]+`).FindAllString(m[1], -1)...)
		}
		return words
	}
	for _, pattern := range values(`^python_files[ \t]*[=:][ \t]*`) {
		if pattern != "*.py" { // which would make all source a test
			s.Patterns = append(s.Patterns, "**/"+pattern)
		}
	}
	modules := values(`^pytest_plugins[ \t]*=[ \t]*`)
	for _, m := range regexp.MustCompile(`-p["', ]+([\w.]+)`).FindAllStringSubmatch(text, -1) {
		modules = append(modules, m[1])
	}
	for _, module := range modules {
		s.Named = append(s.Named, glob(cmd.root, "{,src/}"+strings.ReplaceAll(module, ".", "/")+"{.py,/__init__.py}")...)
	}
}

func pyprojectKeys(_ Suite, text string) (map[string]any, error) {
	var all map[string]any
	err := toml.Unmarshal([]byte(text), &all)
	return pick(all, "tool.pytest project.entry-points.pytest11 tool.poetry.plugins.pytest11"), err
}

func iniKeys(_ Suite, text string) (map[string]any, error) {
	sections := map[string]any{}
	var section string
	for line := range strings.Lines(text) {
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, _, _ = strings.Cut(header, "]")
		} else if line = strings.TrimSpace(line); oneOf(section, "pytest tool:pytest") && line != "" {
			earlier, _ := sections[section].(string)
			sections[section] = earlier + line + "\n"
		}
	}
	return sections, nil
}
