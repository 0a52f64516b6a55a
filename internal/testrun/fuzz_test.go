package testrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fuzzResults has a runner's reader take any bytes, as its report and as its log.
func fuzzResults(f *testing.F, runner string, seeds ...string) {
	dir := f.TempDir()
	for name, content := range map[string]string{"go.mod": "module shop", "a_test.go": "package a\nfunc TestA() {}\nfunc TestB() {}", "test/a.js": "", "lib.rs": "mod a;", "a.rs": ""} {
		must(f, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(f, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	scratch := f.TempDir()
	must(f, os.Mkdir(filepath.Join(scratch, "reports"), 0o755))
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "@", dir)
		j := &job{Suite: Suite{Runner: runner}, dir: dir, scratch: scratch, reportGlobs: []string{scratch + "/reports/*"}}
		must(t, os.WriteFile(filepath.Join(j.reports(), "1"), []byte(text), 0o600))
		_, _ = j.log.Write([]byte(text))
		report, err := runnerNamed(runner).read(j)
		must(t, err)
		if report.ExitCode = 1; report.empty() && !j.readJUnit(&report) {
			t.Fatal("the report was not found")
		}
		if report.empty() && j.explainSilence(&report) != nil {
			return
		}
		report.finish(j.log.String())
		keys := map[string]bool{}
		for _, test := range report.Tests {
			if keys[test.Key()] || !slices.Contains([]Status{Passed, Failed, Skipped}, test.Status) || len(test.Output) > maxFailure {
				t.Errorf("a repeated key, an unknown status or too long an output: %+v", test)
			}
			keys[test.Key()] = true
			// A name that the journal would alter no longer matches its baseline.
			if strings.ToValidUTF8(test.Key(), "") != test.Key() {
				t.Errorf("%q is not UTF-8", test.Key())
			}
		}
		if len(report.Output) > maxOutput {
			t.Errorf("the output has %d bytes", len(report.Output))
		}
	})
}

func FuzzGo(f *testing.F) {
	fuzzResults(f, "go test", `{"Action":"start","Package":"shop"}
{"Action":"run","Package":"shop","Test":"TestA/x"}
{"Action":"output","Package":"shop","Test":"TestA/x","Output":"panic"}
{"Action":"fail","Package":"shop","Test":"TestA"}`, `{"ImportPath":"b","Action":"build-output","Output":"./a_test.go:1: undefined: X"}
{"Action":"fail","Package":"shop","FailedBuild":"b"}`)
}

func FuzzCargo(f *testing.F) {
	fuzzResults(f, "cargo test", `{"reason":"compiler-artifact","executable":"/t/x","target":{"src_path":"@/lib.rs"}}
     Running unittests lib.rs (t/x)
test a::b ... ok
test a::`+"\xff"+` ... FAILED
test lib.rs - f (line 1) ... ignored
---- a::b stdout ----
why`, `{"reason":"compiler-message","target":{"src_path":"@/lib.rs"},"message":{"level":"error","rendered":"no"}}`)
}

func FuzzJest(f *testing.F) {
	fuzzResults(f, "jest", `{"testResults":[{"name":"@/test/a.js","status":"failed","message":"SyntaxError: @/b.js","assertionResults":[`+
		`{"title":"a","status":"todo","ancestorTitles":["b"]},{"title":"a","status":"passed","failureMessages":["at x"]}]}]}`)
}

func FuzzRecords(f *testing.F) {
	fuzzResults(f, "node:test", `{"file":"@/test/a.js","name":"a","status":"passed"}
{"file":"@/test/a.js","name":"a","status":"odd","output":"why"}
{"file":"@/test/a.js","output":"SyntaxError: @/b.js"}`)
}

func FuzzJUnit(f *testing.F) {
	fuzzResults(f, "maven", `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite name="a.B$C"><testcase name="x"><failure message="m">t</failure></testcase>`+
		`<testcase name="x" classname="test.a" file="@/a.js"><skipped/></testcase></testsuite></testsuites>`,
		"[ERROR] @/src/test/A.java:[1,2] ';' expected\n[ERROR]   symbol: class Test\n", "tsc: test/a.js(1,2): error TS2305")
}

func FuzzInlineTests(f *testing.F) {
	f.Add("#[cfg(test)] mod t { #[test] fn a<'b>() { r#\"}\"#; '\\'' /* /* */ */ } } #![cfg(test)]")
	f.Fuzz(func(t *testing.T, source string) {
		if AltersInlineTests([]byte(source), []byte(source)) {
			t.Error("the same source counts as a change")
		}
	})
}

func FuzzComplaints(f *testing.F) {
	f.Add("a.go:1:2: unused\nb.js\n  1:2 error no\nerror: x\n --> a.rs:1:2")
	f.Fuzz(func(t *testing.T, output string) {
		if same := []CheckResult{{Output: output}}; len(NewFaults(same, same)) > 0 {
			t.Error("the same output counts as new")
		}
	})
}
