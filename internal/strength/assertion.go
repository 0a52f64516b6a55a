package strength

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"murmur8/internal/proof"
	"murmur8/internal/testrun"
)

// Unseen picks the claims that were red, but by no assertion of theirs: they did not
// build, or crashed on a missing function. red is the run before the code.
func Unseen(suite testrun.Suite, claims []proof.Claim, red testrun.Report) []proof.Claim {
	asserted := assertedIn(suite, red)
	return slices.DeleteFunc(slices.Clone(claims), func(c proof.Claim) bool {
		return proof.CountRed([]proof.Claim{c}) == 0 || hasAny(c, asserted)
	})
}

// NotCrashing drops the claims that crashed on code that exists. In a fix, that crash is the problem itself.
func NotCrashing(unseen []proof.Claim, red testrun.Report) []proof.Claim {
	lacksName := regexp.MustCompile(`is not (a function|a constructor|defined)|Cannot find (module|package)|has no attribute|unexpected keyword argument|` +
		`(Import|ModuleNotFound|Name|NoMethod|Load)Error`)
	crashed := slices.DeleteFunc(slices.Clone(red.Tests), func(t testrun.Test) bool { return t.Status != testrun.Failed || lacksName.MatchString(t.Output) })
	return slices.DeleteFunc(unseen, func(c proof.Claim) bool { return c.Before == proof.Failed && hasAny(c, crashed) })
}

func hasAny(c proof.Claim, tests []testrun.Test) bool {
	return slices.ContainsFunc(tests, func(t testrun.Test) bool {
		return slices.Contains(c.Names, t.Name) && (t.File == "" || slices.Contains(c.Files, t.File))
	})
}

var failures = sync.OnceValue(func() (f struct{ goCrash, matcher, jsCrash, jsFrame, pyAssert, pyFrame, rustFrame, assert, exception *regexp.Regexp }) {
	f.goCrash = regexp.MustCompile(`(?m)^(panic: |fatal error: |goroutine \d+ .*\[running)`)
	f.matcher = regexp.MustCompile(`^.*\bexpect[(.]`)
	f.jsCrash = regexp.MustCompile(`^\[?(Type|Reference|Range|Syntax|URI)Error|^.*(Command failed|[tT]imed out|Exceeded timeout|STACK_TRACE_ERROR)`)
	f.jsFrame = regexp.MustCompile(`(?m)^\s+at (?:.*\()?(?:async )?(?:file://)?(/.*?):\d+:\d+`)
	f.pyAssert = regexp.MustCompile(`(?m)^(E +)?(assert |[\w.]*Assert\w*\b|Failed(: |$))`)
	f.pyFrame = regexp.MustCompile(`(?m)^(?:  File ")?(\S[^:"\n]*\.py)(?::\d+:|", line)`)
	f.rustFrame = regexp.MustCompile(`panicked at (\S+\.rs):\d+`)
	f.assert = regexp.MustCompile(`Assert|Expectation|Comparison`) // in the name of an error or a check
	f.exception = regexp.MustCompile(`\w(Exception|Error)\b|panic|Segmentation fault`)
	return f
})

// assertedIn returns the tests that failed by a check of their own. Any test
// that calls the code fails when the code crashes, even one that checks nothing.
func assertedIn(suite testrun.Suite, report testrun.Report) (asserted []testrun.Test) {
	function := func(t testrun.Test) string {
		name, _, _ := strings.Cut(t.Name, "/")
		return t.File + " " + name
	}
	panicked := map[string]bool{} // Go fails a test with its subtests, and prints the panic under one of them
	for _, t := range report.Tests {
		if languageOf(t.File) == golang && failures().goCrash.MatchString(t.Output) {
			panicked[function(t)] = true
		}
	}
	for _, t := range report.Tests {
		if t.Status == testrun.Failed && !panicked[function(t)] && isAssertion(suite, t) {
			asserted = append(asserted, t)
		}
	}
	return asserted
}

func isAssertion(suite testrun.Suite, t testrun.Test) bool {
	f := failures()
	// Of an absolute path only the end says whether it is a test, as the project may lie under tests/.
	isTest := func(file string) bool {
		parts := strings.Split(file, "/")
		return strings.HasSuffix(file, t.File) || suite.IsTest(strings.Join(parts[max(0, len(parts)-3):], "/"))
	}
	switch lang := languageOf(t.File); {
	case suite.Runner == "" && !slices.ContainsFunc(suite.Parts, func(p testrun.Part) bool { return p.Name == t.Suite && p.Runner != "" }):
	case lang == golang:
		return strings.Contains(t.Output, "--- FAIL") // which one that exited never prints
	case lang == javascript:
		frames := ownFrames(f.jsFrame, t.Output)
		if len(frames) == 0 {
			return f.matcher.MatchString(t.Output) || strings.Contains(t.Output, "AssertionError")
		}
		return f.matcher.MatchString(t.Output) || !f.jsCrash.MatchString(t.Output) && isTest(frames[0])
	case lang == python:
		frames := ownFrames(f.pyFrame, t.Output)
		return f.pyAssert.MatchString(t.Output) && !strings.Contains(t.Output, "Failed: Timeout") && (len(frames) == 0 || isTest(frames[len(frames)-1]))
	case lang == rust:
		frames := ownFrames(f.rustFrame, t.Output)
		return len(frames) == 0 || isTest(frames[0])
	}
	return f.assert.MatchString(t.Output) || !f.exception.MatchString(t.Output)
}

// ownFrames lists the project's files in a stack trace.
func ownFrames(frame *regexp.Regexp, output string) (files []string) {
	for _, match := range frame.FindAllStringSubmatch(output, -1) {
		if file := match[1]; !strings.Contains(file, "node_modules/") && !strings.Contains(file, "lib/python") {
			files = append(files, file)
		}
	}
	return files
}
