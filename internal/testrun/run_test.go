package testrun

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"murmur8/internal/config"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

// project writes an archive to a folder with a space in its name, and returns a link to it.
func project(t *testing.T, archive string) string {
	t.Helper()
	dir, link := filepath.Join(t.TempDir(), "my shop"), filepath.Join(t.TempDir(), "link")
	must(t, os.Mkdir(dir, 0o755))
	must(t, os.Symlink(dir, link))
	write(t, dir, archive)
	return link
}

func write(t *testing.T, dir, archive string) {
	t.Helper()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(dir, file.Name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, file.Data, 0o755))
	}
}

// install makes a runner available to the project.
func install(t *testing.T, dir, runner string) {
	t.Helper()
	if runner == "maven" && !isFolder("/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin") {
		testenv.Unavailable(t, "Debian's Maven plugins are not installed; .ci/run installs them")
	}
	if runner == "rspec" {
		testenv.Program(t, "bundle")
	}
	if !oneOf(runner, "jest vitest mocha tsx tsc") {
		testenv.Program(t, cmp.Or(map[string]string{"unittest": "python3", "maven": "mvn"}[runner], runner))
		return
	}
	must(t, os.MkdirAll(filepath.Join(dir, "node_modules", ".bin"), 0o755))
	must(t, os.Symlink(testenv.Pinned(t, runner), filepath.Join(dir, "node_modules", ".bin", runner)))
	must(t, os.Symlink(filepath.Join(testenv.NodeModules(), runner), filepath.Join(dir, "node_modules", runner)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// resolve returns the suite as a journal would give it back.
func resolve(t *testing.T, dir string, stack config.Stack) (reloaded Suite) {
	t.Helper()
	suite, err := Resolve(dir, stack)
	must(t, err)
	stored, err := json.Marshal(suite)
	must(t, err)
	must(t, json.Unmarshal(stored, &reloaded))
	return reloaded
}

func run(t *testing.T, dir string, stack config.Stack, only ...string) Report {
	t.Helper()
	report, err := resolve(t, dir, stack).Run(t.Context(), dir, only)
	must(t, err)
	return report
}

// expect compares a report with lines of "status file name", "unbuilt file" and "fault file".
func expect(t *testing.T, report Report, want ...string) {
	t.Helper()
	var got []string
	for _, test := range report.Tests {
		got = append(got, string(test.Status)+" "+test.File+" "+test.Name)
	}
	for _, u := range report.Unbuilt {
		for _, file := range u.Files {
			got = append(got, map[bool]string{true: "fault ", false: "unbuilt "}[u.Fault]+file)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || report.ExitOnly {
		t.Errorf("got (exit only: %v)\n%s\n\nwant\n%s\n\n%s", report.ExitOnly, strings.Join(got, "\n"), strings.Join(want, "\n"), report.Output)
	}
}

func listing(dir string, skip []string) (files []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if slices.Contains(skip, filepath.Base(name)) {
			return fs.SkipDir
		}
		files = append(files, name)
		return nil
	})
	return files
}

func TestRealRunners(t *testing.T) {
	t.Parallel()
	for _, runner := range []string{"go", "node", "jest", "vitest", "mocha", "tsx", "pytest", "unittest", "cargo", "rspec", "maven"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			dir := project(t, readText("testdata", runner+".txtar"))
			install(t, dir, runner)
			builds := []string{"node_modules", "target"}
			before := listing(dir, builds)
			report := run(t, dir, config.Stack{})
			expect(t, report, strings.Split(strings.TrimSpace(readText(dir, "want")), "\n")...)
			if !strings.Contains(report.Output, "wrong total") {
				t.Errorf("the output lacks the failure:\n%s", report.Output)
			}
			if after := listing(dir, builds); !slices.Equal(before, after) {
				t.Errorf("the run changed the project from %v to %v", before, after)
			}
		})
	}
}

// Each project has a failing test and then a passing one in the first file,
// and a passing one in a second file, whose name is hard on a shell.
var twoFiles = map[string]struct {
	archive, second string
	want            []string
}{
	"go": {`-- go.mod --
module shop
-- a/a_test.go --
package a
import "testing"
func TestA(t *testing.T) { t.Fail() }
func TestB(t *testing.T) {}
-- b/b_test.go --
package b
import "testing"
func TestC(t *testing.T) {}
`, "b/b_test.go", []string{"failed a/a_test.go TestA", "passed a/a_test.go TestB", "passed b/b_test.go TestC"}},
	"node":   {jsFiles("const { test } = require('node:test');"), "test/$(b) c.test.js", jsResults},
	"jest":   {jsFiles(""), "test/$(b) c.test.js", jsResults},
	"vitest": {jsFiles("import { test } from 'vitest';"), "test/$(b) c.test.js", jsResults},
	"mocha":  {jsFiles("const test = it;"), "test/$(b) c.test.js", jsResults},
	"unittest": {`-- tests/test_a.py --
import unittest
class A(unittest.TestCase):
    def test_a(self): self.fail()
    def test_b(self): pass
-- tests/test_b.py --
import unittest
class B(unittest.TestCase):
    def test_c(self): pass
`, "tests/test_b.py", []string{"failed tests/test_a.py A.test_a", "passed tests/test_a.py A.test_b", "passed tests/test_b.py B.test_c"}},
	"rspec": {`-- Gemfile --
gem 'rspec'
-- spec/a_spec.rb --
RSpec.describe('A') { it('a') { raise }; it('b') {} }
-- spec/$(b) c_spec.rb --
RSpec.describe('B') { it('c') { ENV.fetch('BUNDLE_GEMFILE') } }
`, "spec/$(b) c_spec.rb", []string{"failed spec/a_spec.rb A > a", "passed spec/a_spec.rb A > b", "passed spec/$(b) c_spec.rb B > c"}},
	"pytest": {`-- src/lib.py --
-- tests/test_a.py --
def test_a(): assert False
def test_b(): pass
-- tests/test_$(b) c.py --
def test_c(): pass
`, "tests/test_$(b) c.py", []string{"failed tests/test_a.py test_a", "passed tests/test_a.py test_b", "passed tests/test_$(b) c.py test_c"}},
	"cargo": {`-- Cargo.toml --
[package]
name = "shop"
edition = "2021"
-- src/main.rs --
fn main() {}
-- tests/a.rs --
#[test] fn a() { panic!() }
#[test] fn b() {}
-- tests/b.rs --
#[test] fn c() {}
`, "tests/b.rs", []string{"failed tests/a.rs a", "passed tests/a.rs b", "passed tests/b.rs c"}},
}

var jsResults = []string{"failed test/a.test.js a", "passed test/a.test.js b", "passed test/$(b) c.test.js c"}

func jsFiles(header string) string {
	return "-- package.json --\n{}\n-- test/a.test.js --\n" + header + "test('a', () => { throw 1 }); test('b', () => {});\n" +
		"-- test/$(b) c.test.js --\n" + header + "test('c', () => {});\n"
}

func TestCommandsAsPeopleStoreThem(t *testing.T) {
	t.Parallel()
	script := func(line string) string { return "-- package.json --\n" + `{"scripts": {"test": "` + line + `"}}` }
	goPath, _ := exec.LookPath("go")
	for i, c := range []struct {
		runner, command, files string
		narrows                bool
	}{
		{"go", "go vet ./... && go test -v -failfast ./... | cat", "", true},
		{"go", "make test", "-- Makefile --\nGO = go\ntest:\n\t@$(GO) test ./... -args\nwatch:\n\tair\n", true},
		{"go", goPath + " test -count=2 ./...", "", false},
		{"node", "npm test", script(`echo \"Error: no test specified\" && exit 1`), true},
		{"node", "true && node --test --test-reporter=spec test/", "", false},
		{"node", "npm test", script("NODE_OPTIONS=--no-warnings node --test"), false},
		{"jest", "jest --watchAll=false", "", true},
		{"jest", "npm test", script("NODE_OPTIONS=--no-warnings jest -b 1 --json --outputFile out.json && echo done"), false},
		{"vitest", "vitest", "", true},
		{"vitest", "npx vitest run --reporter=dot", "", false},
		{"pytest", "PYTHONPATH=src pytest -qx", "", true},
		{"pytest", "cd tests && pytest -p no:cacheprovider", "", false},
		{"pytest", "make", "-- Makefile --\ntest:\n\tPYTHONPATH=src pytest\n", false},
		{"mocha", "mocha -R json", "", true},
		{"unittest", "", "", true},
		{"unittest", "python3 -m unittest -f tests/test_a.py tests.test_b", "", false},
		{"rspec", "rspec", "", true},
		{"cargo", "cargo test -q -- --test-threads=1 --nocapture", "", true},
	} {
		t.Run(c.runner+strconv.Itoa(i), func(t *testing.T) { // a repeated name gets a #, which Vite cannot have in a path
			t.Parallel()
			p := twoFiles[c.runner]
			dir := project(t, p.archive+c.files)
			install(t, dir, c.runner)
			t.Log(c.command)
			expect(t, run(t, dir, config.Stack{TestCommand: c.command}), slices.Clone(p.want)...)
			if c.narrows {
				expect(t, run(t, dir, config.Stack{TestCommand: c.command}, p.second, "gone.txt"), p.want[2])
			}
		})
	}
}

func TestOneFileBlocksTheRest(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		runner, command, files string
		want                   []string
	}{
		{"cargo", "", "-- tests/b.rs --\n#[test] fn c() { shop::fee(); }", []string{"unbuilt tests/a.rs", "unbuilt tests/b.rs"}},
		{"cargo", "", "-- tests/b.rs --\n#[test] fn c() { (; }", []string{"unbuilt tests/a.rs", "fault tests/b.rs"}},
		{"go", "go vet ./... && go test ./...", "-- a/a_test.go --\npackage a\nvar _ = Fee",
			[]string{"unbuilt a/a_test.go", "unbuilt b/b_test.go"}},
		{"pytest", "", "-- tests/conftest.py --\nimport fees",
			[]string{"unbuilt tests/conftest.py", "unbuilt tests/test_a.py", "unbuilt tests/test_$(b) c.py"}},
		{"pytest", "", "-- tests/conftest.py --\ndef (",
			[]string{"fault tests/conftest.py", "unbuilt tests/test_a.py", "unbuilt tests/test_$(b) c.py"}},
		{"rspec", "rspec -r spec_helper", "-- spec/spec_helper.rb --\nrequire 'fees'",
			[]string{"unbuilt spec/spec_helper.rb", "unbuilt spec/a_spec.rb", "unbuilt spec/$(b) c_spec.rb"}},
		{"jest", "jest -i", "-- test/a.test.js --\ntest('a', () => process.exit(0));", nil},
	} {
		t.Run(c.runner, func(t *testing.T) {
			t.Parallel()
			dir := project(t, twoFiles[c.runner].archive+c.files)
			install(t, dir, c.runner)
			expect(t, run(t, dir, config.Stack{TestCommand: c.command}), c.want...)
		})
	}
}

func TestWorkloadAtRedAndGreen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, workload.WriteProject(dir))
	after := func(stage string) Report {
		for _, file := range workload.Files(stage) {
			write(t, dir, "-- "+file.Path+" --\n"+file.Content)
		}
		return run(t, dir, config.Stack{})
	}
	if red := after("nigel-tests"); len(red.Unbuilt) != 3 || slices.ContainsFunc(red.Unbuilt, func(u Unbuilt) bool { return u.Fault }) {
		t.Errorf("red: %+v", red)
	}
	green := after("codey-implement")
	if len(green.Tests) < 12 || green.ExitCode != 0 || slices.ContainsFunc(green.Tests, func(t Test) bool { return t.Status != Passed }) {
		t.Errorf("green: %+v", green)
	}
}

func TestPythonWithoutPytest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, exec.Command(testenv.Program(t, "python3"), "-m", "venv", "--without-pip", filepath.Join(dir, ".venv")).Run())
	if _, err := Resolve(dir, config.Stack{TestCommand: "python -m pytest"}); !errors.Is(err, ErrNoRunner) {
		t.Errorf("got %v", err)
	}
}

func TestCompiledTestsKeepTheirSource(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- test/a.test.ts --\nrequire('node:test')('a', () => {});")
	install(t, dir, "node")
	stack := config.Stack{TestCommand: "mkdir -p dist/test && cp test/a.test.ts dist/test/a.test.js && node --test dist/test/a.test.js"}
	expect(t, run(t, dir, stack), "passed test/a.test.ts a")
}

func TestStaleBytecodeDecidesNothing(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- test_a.py --\nimport lib\ndef test_a(): assert lib.N == 2\n")
	install(t, dir, "pytest")
	edit := func(value string) {
		write(t, dir, "-- lib.py --\nN = "+value)
		must(t, os.Chtimes(filepath.Join(dir, "lib.py"), time.Time{}, time.Unix(1e9, 0)))
	}
	edit("2")
	byHand := exec.Command("pytest")
	byHand.Dir, byHand.Env = dir, append(os.Environ(), "PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX=")
	must(t, byHand.Run())
	edit("1")
	expect(t, run(t, dir, config.Stack{}), "failed test_a.py test_a")
	edit("2")
	expect(t, run(t, dir, config.Stack{}), "passed test_a.py test_a")
}

func TestJUnit(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- src/test/java/shop/CartTest.java --\n-- old/stale.xml --\n<testsuite><testcase name='stale'/></testsuite>\n"+
		"-- canned --\n<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<testsuites><testsuite name='all'>"+
		"<testcase classname='shop.CartTest' name='caf\xe9'/><testcase time='0'/>"+
		"<testsuite name='inner' file='spec/a.rb'><testcase name='bad'><error message='boom'/></testcase></testsuite>"+
		"<testcase name='later'><skipped/></testcase></testsuite></testsuites>")
	want := []string{"passed src/test/java/shop/CartTest.java shop.CartTest > café", "failed spec/a.rb inner > bad", "skipped  all > later"}
	expect(t, run(t, dir, config.Stack{TestCommand: `cp canned "$MURMUR8_JUNIT"`, TestRunner: "jest"}), want...)
	expect(t, run(t, dir, config.Stack{TestCommand: "cp canned old/new.xml", TestReport: "**/*.xml"}), want...)
	expect(t, run(t, dir, config.Stack{TestCommand: `head -c 200 canned >"$MURMUR8_JUNIT"`}))
	if report := run(t, dir, config.Stack{TestCommand: "exit 4", TestReport: "**/*.xml"}); !report.ExitOnly || report.ExitCode != 4 {
		t.Errorf("stale reports counted: %+v", report)
	}

	install(t, dir, "pytest")
	write(t, dir, "-- tests/test_a.py --\ndef test_a(): assert False")
	expect(t, run(t, dir, config.Stack{TestCommand: `runner=pytest; $runner --junitxml="$MURMUR8_JUNIT"`, TestRunner: "other"}),
		"failed tests/test_a.py tests.test_a > test_a")
}

func TestHugeOutputIsTrimmedToItsFailures(t *testing.T) {
	t.Parallel()
	dir := project(t, `-- go.mod --
module shop
-- a_test.go --
package a
import ("strings"; "testing")
func TestLoud(t *testing.T) { t.Log(strings.Repeat("é", 3<<20)); t.Error("wrong total") }
func TestQuiet(t *testing.T) {}
`)
	for _, command := range []string{"", "seq 200000; echo FAILED: wrong total; seq 200000; head -c 5000000 /dev/zero | tr '\\0' x; exit 1"} {
		report := run(t, dir, config.Stack{TestCommand: command})
		if len(report.Output) > maxOutput || !strings.Contains(report.Output, "wrong total") || report.ExitCode != 1 {
			t.Errorf("%q: exit %d with %d bytes:\n%s", command, report.ExitCode, len(report.Output), report.Output)
		}
	}
}

func TestRunsWithNoVerdict(t *testing.T) {
	t.Parallel()
	const passing = "-- a.test.js --\nrequire('node:test')('a', () => {});\n"
	for name, c := range map[string]struct {
		stack config.Stack
		files string
		want  error
	}{
		"missing":         {config.Stack{TestCommand: "sh t.sh"}, "-- t.sh --\nno-such-runner", ErrNoRunner},
		"missing in make": {config.Stack{TestCommand: "make"}, "-- Makefile --\nt:\n\tno-such-runner", ErrNoRunner},
		"missing feature": {config.Stack{TestCommand: "sh t.sh"}, "-- t.sh --\n./greet", nil},
		"slow":            {config.Stack{TestCommand: "sleep 60", TestTimeout: time.Second / 10}, "", ErrTimeout},
		"watcher":         {config.Stack{TestCommand: "sh t.sh"}, passing + "-- t.sh --\nnode --test --watch", ErrWatcher},
		"mere words":      {config.Stack{TestCommand: "echo Waiting for file changes; sleep 1"}, "", nil},
		"a slow test's words": {config.Stack{TestCommand: "pytest -s"},
			"-- test_a.py --\nimport time\ndef test_a():\n print('Waiting for file changes', flush=True); time.sleep(6)", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := project(t, c.files)
			install(t, dir, "node")
			install(t, dir, "pytest")
			c.stack.TestTimeout = cmp.Or(c.stack.TestTimeout, time.Minute)
			_, err := resolve(t, dir, c.stack).Run(t.Context(), dir, nil)
			if !errors.Is(err, c.want) || err != nil && !strings.Contains(err.Error(), "murmur8 stack-config set") {
				t.Errorf("got %v, want %v with its fix", err, c.want)
			}
		})
	}
}

func TestCancelReturnsTheCause(t *testing.T) {
	t.Parallel()
	cause := errors.New("interrupted")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second/10, cause)
	defer cancel()
	if _, err := (Suite{Command: "sleep 60"}).Run(ctx, t.TempDir(), nil); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
