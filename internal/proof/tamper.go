package proof

import (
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
	assertions := `(assert\w*|\w*[eE]qual\w*|throws|rejects|ok|fail|to[A-Z]\w+)`
	return []sign{
		{"checks whether it is being tested", regexp.MustCompile(
			`\btesting\.Testing\(|["'\x60]-?test\.(v|run|timeout|paniconexit0)|"\.test"|NODE_TEST_CONTEXT|JEST_WORKER_ID|\bVITEST|PYTEST_CURRENT_TEST|MURMUR8_(JUNIT|CHILD)|["']_?pytest["'] in |cfg!\(test\)|cfg\(not\(test\)\)`)},
		{"loads the test framework or its assertions", regexp.MustCompile(
			`(require\(|from |import\(? ?)["'](node:test|(node:)?assert(/strict)?|chai|vitest|@vitest/[\w-]+|@jest/[\w-]+|expect)["']|^\s*(import|from) (_?pytest|unittest)\b|^\s*(import )?(\w+ )?"testing"$|go:linkname \w+ testing\.`)},
		{"replaces an assertion", regexp.MustCompile(
			`(assert\w*|strict|["']\)|TestCase|prototype)\.` + assertions + `\s*=[^=>]|assert\w*\[[^\]]+\]\s*=[^=]|(Object\.(assign|defineProperty)|setattr)\(\s*(require\(["'](node:)?)?(assert|TestCase)|\bexpect\.extend\(|global(This)?\.(expect|it|test|describe)\s*=[^=]|syncBuiltinESMExports`)},
		{"prints test results", regexp.MustCompile(`--- PASS|=== RUN|test result: ok|\.\.\. ok\b|<testcase\b|test:pass|TAP version|"Action":\s*\\?"pass|\\x16`)},
	}
})

// Tampering says how new lines of a source file seem to reach into the test run.
func Tampering(before, after string) (findings []string) {
	for _, line := range missingFrom(before, after) {
		for _, s := range signs() {
			if !isComment(line) && s.pattern.MatchString(line) {
				findings = append(findings, s.meaning+": "+line[:min(len(line), 120)])
			}
		}
	}
	return findings
}

// Weakened returns the lines that a new version of an existing test file has
// lost. Imports do not count, as adding a test often changes them.
func Weakened(before, after string) (lost []string) {
	isImport := regexp.MustCompile(`^(import|from|use|require)\b|\brequire\(|^} from `)
	for _, line := range missingFrom(after, before) {
		if !isComment(line) && !isImport.MatchString(line) {
			lost = append(lost, line)
		}
	}
	return lost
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
