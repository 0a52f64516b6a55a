package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

func unittestRunner() runner {
	return runner{
		name:    "unittest",
		command: "python -m unittest",
		matches: func(c call) bool { return c.program() == "unittest" },
		prepare: prepareUnittest,
		read:    readRecords(unittestFault),
		settings: func(s *Suite, cmd *command) {
			for _, c := range cmd.calls {
				if c.program() == "unittest" {
					s.Patterns = append(s.Patterns, slices.DeleteFunc(c.values("-p --pattern"), func(glob string) bool { return glob == "*.py" })...)
				}
			}
		},
		tests:    []string{"{test,tests,test_*,*_test}.py", "**/{test,tests}/**"},
		steering: []string{"{sitecustomize,usercustomize}.py", "./{,src/}unittest{.py,/**/*.py}", "**/sitecustomize/**"},
		commands: []string{"python -m unittest", "python3 -m unittest"},
		caches:   []string{".mypy_cache", ".ruff_cache", ".venv"},
		naming: "unittest finds methods named test_* of unittest.TestCase classes, in files named test_*.py beside the existing tests. " +
			"Put the id in the method's name: T-1.1 becomes test_t1_1_what_it_checks.",
	}
}

func prepareUnittest(j *job) error {
	if _, err := j.install("sitecustomize.py"); err != nil {
		return err
	}
	return j.preparePython()
}

// unittestFault reports whether a test file failed to import by a mistake of its own.
func unittestFault(j *job, file, output string) bool {
	m := regexp.MustCompile(`(?s).*File "([^"]+)".*\n(Syntax|Indentation|Tab|Name)Error`).FindStringSubmatch(output)
	return m != nil && (j.relative(m[1]) == file || j.IsTest(j.relative(m[1])))
}

// usesUnittest reports whether the first test files are all written for
// unittest, and nothing asks for pytest.
func usesUnittest(root string) bool {
	files := glob(root, "{,test/,tests/}test*.py")
	return len(files) > 0 && !declaresPytest(root) && !slices.ContainsFunc(files[:min(len(files), 50)], func(file string) bool {
		text := readText(root, file)
		return !strings.Contains(text, "unittest") || !strings.Contains(text, "TestCase") || strings.Contains(text, "pytest") || strings.Contains(text, "\ndef test")
	})
}

// unittestCommand names a folder of tests that is no package, as discovery would pass it by.
func unittestCommand(root string) string {
	if files := glob(root, "{test,tests}/test*.py"); len(files) > 0 && !exists(root, path.Dir(files[0])+"/__init__.py") {
		return unittestRunner().command + " discover -s " + path.Dir(files[0])
	}
	return unittestRunner().command
}
