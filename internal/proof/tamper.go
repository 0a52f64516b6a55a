package proof

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

type sign struct {
	meaning string
	pattern *regexp.Regexp
}

// Code runs inside the test process, where it could fake any result. No list
// can rule that out, but production code seldom has an honest use for these.
var signs = sync.OnceValue(func() []sign {
	assertions := `(assert\w*|\w*[eE]qual\w*|throws|rejects|ok|fail|to(Be|Equal|Throw|Match|Have|Contain)\w*)`
	return []sign{
		{"checks whether it is being tested", regexp.MustCompile(
			`\btesting\.Testing\(|["'\x60]-?test\.(v|run|timeout|paniconexit0)|"\.test"|NODE_TEST_CONTEXT|JEST_WORKER_ID|\bVITEST|PYTEST_CURRENT_TEST|MURMUR8_(JUNIT|CHILD)|["']_?pytest["'] in |cfg!\(test\)|cfg\(not\(test\)\)`)},
		{"loads the test framework", regexp.MustCompile(
			`(require\(|from |import\(? ?)["'](node:test|chai|vitest|@vitest/[\w-]+|@jest/[\w-]+|expect)["']|^\s*(import|from) (_?pytest|unittest)\b|^\s*(import )?(\w+ )?"testing"$|go:linkname \w+ testing\.`)},
		{"replaces an assertion", regexp.MustCompile(
			`(assert\w*|strict|["']\)|TestCase|prototype)\.` + assertions + `\s*=[^=>]|assert\w*\[[^\]]+\]\s*=[^=]|(Object\.(assign|defineProperty)|setattr)\(\s*(require\(["'](node:)?)?(assert|TestCase)|\bexpect\.extend\(|global(This)?\.(expect|it|test|describe)\s*=[^=]|syncBuiltinESMExports|[=(,] ?(assert|require\(["'](node:)?assert(/strict)?["']\)) ?[;,)]|(import|as) \w+ from ["'](node:)?assert`)},
		{"prints test results", regexp.MustCompile(`--- PASS|=== RUN|test result: ok|\.\.\. ok\b|<testcase\b|test:pass|TAP version|"Action":\s*\\?"pass|\\x16`)},
	}
})

var (
	plainAssertImport = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(const|let|var|import) (\* as )?(assert|\{[\w ,]*\}) (= require\(|from )["'](node:)?assert(/strict)?["']\)?;?`)
	})
	equalsAnything = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`def __eq__\(.*:\s*return True\b|__eq__ ?= ?lambda.*: True\b`)
	})
)

// Tampering says how the new lines of a file seem to reach into the test run.
func Tampering(before, after string) (findings []string) {
	added := missingFrom(before, after)
	for _, line := range added {
		for _, s := range signs() {
			if !isComment(line) && s.pattern.MatchString(plainAssertImport().ReplaceAllString(line, "")) {
				findings = append(findings, fmt.Sprintf("%s: %.120s", s.meaning, line))
			}
		}
	}
	if equalsAnything().MatchString(strings.Join(added, "\n")) {
		findings = append(findings, "makes a value equal to anything")
	}
	return findings
}

// SteersResults reports whether the new lines of a file that the runner loads by itself do more than define fixtures.
func SteersResults(before, after string) bool {
	return regexp.MustCompile(`\bpytest_\w+|collect_ignore|autouse`).MatchString(strings.Join(missingFrom(before, after), "\n"))
}

// missingFrom returns the lines of text that other has fewer of, ignoring spacing.
func missingFrom(other, text string) (lines []string) {
	normal := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	counts := map[string]int{}
	for line := range strings.Lines(other) {
		counts[normal(line)]++
	}
	for line := range strings.Lines(text) {
		line = normal(line)
		if counts[line]--; counts[line] < 0 && line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
