package testrun

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"murmur8/internal/config"
)

const monorepo = `-- package.json --
{"private": true}
-- services/api/go.mod --
module api
-- services/api/a_test.go --
package a
import "testing"
func TestA(t *testing.T) { t.Fail() }
-- services/api/b/b_test.go --
package b
var _ = Fee
-- web app/package.json --
{"scripts": {"test": "node --test"}}
-- web app/test/a.test.js --
require('node:test')('a', () => {});
-- docs/package.json --
{}
-- examples/one/package.json --
{"scripts": {"test": "absent"}}
`

func TestDetectedMonorepo(t *testing.T) {
	t.Parallel()
	dir := project(t, monorepo)
	install(t, dir, "npm")
	stack, _ := Detect(dir) // as init stores it
	report := run(t, dir, stack)
	expect(t, report, "failed services/api/a_test.go TestA", "unbuilt services/api/b/b_test.go", "passed web app/test/a.test.js a")
	if report.ExitCode == 0 || !strings.Contains(report.Output, "FAIL services/api/a_test.go TestA") {
		t.Errorf("exit %d:\n%s", report.ExitCode, report.Output)
	}
	expect(t, run(t, dir, stack, "web app/test/a.test.js", "shared.json"), "passed web app/test/a.test.js a")

	suite := resolve(t, dir, stack)
	if want := "(cd services/api && go test ./...) && (cd 'web app' && npm run test)"; suite.Command != want {
		t.Errorf("got %s", suite.Command)
	}
	if got := those(suite.IsTest, "services/api/x_test.go services/api/test/x.js x_test.go"); !slices.Equal(got, []string{"services/api/x_test.go"}) {
		t.Errorf("tests: %q", got)
	}
	for file, want := range map[string]bool{"go.work": true, "services/go.work": true, "web app/.npmrc": true, "web app/package.json": true, "docs/.npmrc": false} {
		if _, steers := suite.Steering(file, nil); steers != want {
			t.Errorf("%s steers: %v", file, steers)
		}
	}
	if !strings.Contains(suite.Naming(), "In services/api/: Tests go in files named *_test.go") || !slices.Contains(suite.Commands(), "node --test") {
		t.Errorf("%s\n%q", suite.Naming(), suite.Commands())
	}
	results, err := suite.Check(t.Context(), dir)
	if err != nil || len(results) != 2 || results[0].Command != "cd services/api && go vet ./..." || !strings.Contains(results[0].Output, "undefined: Fee") {
		t.Errorf("checks: %+v, %v", results, err)
	}
}

func TestConfiguredSuites(t *testing.T) {
	t.Parallel()
	dir := project(t, monorepo+"-- web app/canned --\n<testsuite><testcase name='x' file='test/a.test.js'/></testsuite>")
	install(t, dir, "node")
	stack := config.Stack{TestCommand: "absent", Suites: []config.Suite{
		{Dir: "web app/"}, {Dir: "web app", Command: "node --test test/"},
		{Dir: "web app", Command: "cp canned out.xml", Format: "JUnit", Report: "*.xml"}, {Dir: "docs", Command: "false"},
	}}
	report := run(t, dir, stack)
	expect(t, report, "passed web app/test/a.test.js a", "passed web app/test/a.test.js a", "passed web app/test/a.test.js x", "failed  cd docs && false")
	if report := run(t, dir, config.Stack{Suites: stack.Suites[3:]}); !report.ExitOnly || report.ExitCode != 1 {
		t.Errorf("got %+v", report)
	}
	for entry, want := range map[config.Suite]string{
		{Dir: "gone"}: "no such folder", {Dir: "docs", Format: "tap"}: "none of junit, go test", {Dir: "examples/one"}: "absent was not found",
	} {
		_, err := Resolve(dir, config.Stack{Suites: []config.Suite{entry}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), fixSuites) {
			t.Errorf("%+v: got %v", entry, err)
		}
	}
	if _, err := Resolve(t.TempDir(), config.Stack{}); !errors.Is(err, ErrNoSuite) {
		t.Errorf("got %v", err)
	}
}

func TestWorkspaces(t *testing.T) {
	t.Parallel()
	goModules := "-- go.mod --\nmodule shop\n-- a_test.go --\npackage a\nimport \"testing\"\nfunc TestA(*testing.T) {}\n" +
		"-- tool/go.mod --\nmodule shop/tool\n-- tool/b_test.go --\npackage b\nimport \"testing\"\nfunc TestB(*testing.T) {}\n"
	for name, c := range map[string]struct {
		runner, command, files string
		want                   []string // the last is from the file to narrow to
	}{
		"go.work":       {"go", "", goModules + "-- go.work --\nuse (\n.\n./tool\n)", []string{"passed a_test.go TestA", "passed tool/b_test.go TestB"}},
		"no go.work":    {"go", "", goModules, []string{"passed a_test.go TestA", "passed tool/b_test.go TestB"}},
		"nested module": {"go", "cd tool && go test ./...", goModules, []string{"passed tool/b_test.go TestB"}},
		"npm": {"mocha", "npm test", `-- package.json --
{"workspaces": ["packages/*"], "devDependencies": {"mocha": "*"}, "scripts": {"pretest": "touch built.js", "test": "npm test --workspaces --if-present"}}
-- packages/a/package.json --
{"name": "a", "scripts": {"test": "node make.js"}}
-- packages/a/make.js --
require('node:child_process').execSync('mocha', { stdio: 'inherit' });
-- packages/a/test/a.js --
it('a', () => { throw new Error(); });
-- packages/b/package.json --
{"name": "b", "scripts": {"test": "node --test"}}
-- packages/b/b.test.js --
require('../../built'); require('node:test')('b', () => {});
-- packages/c/package.json --
{"name": "c"}`, []string{"failed packages/a/test/a.js a", "passed packages/b/b.test.js b"}},
		"cargo": {"cargo", "", `-- Cargo.toml --
package = { name = "shop", edition = "2021" }
workspace = { members = ["fees"] }
-- src/main.rs --
fn main() {}
#[test] fn a() {}
-- fees/Cargo.toml --
package = { name = "fees", edition = "2021" }
-- fees/tests/b.rs --
#[test] fn b() {}`, []string{"passed src/main.rs a", "passed fees/tests/b.rs b"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := project(t, c.files)
			install(t, dir, c.runner)
			last, steps := c.want[len(c.want)-1], map[string][]string{"npm": {"passed  touch built.js"}}[name]
			expect(t, run(t, dir, config.Stack{TestCommand: c.command}, strings.Fields(last)[1]), append([]string{last}, steps...)...)
			expect(t, run(t, dir, config.Stack{TestCommand: c.command}), slices.Concat(c.want, steps)...)
		})
	}
}

func TestWorkspaceCommandsAndMembers(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"pnpm -r test": "test", "yarn workspaces foreach -A run test:unit": "test:unit", "npm run test -ws": "test",
		"npm test": "", "pnpm -r --filter=a test": "", "jest -r": "",
	} {
		if got := (call{words: strings.Fields(line)}).workspaceScript(); got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
	dir := project(t, "-- pnpm-workspace.yaml --\npackages:\r\n  - 'my-apps/**' # all\n\n  - \"!**/old/**\"\ncatalog:\n  - other\n"+
		"-- my-apps/a/package.json --\n-- my-apps/a/node_modules/b/package.json --\n-- my-apps/old/package.json --\n-- other/package.json --")
	if got := nodeWorkspace(dir); !slices.Equal(got, []string{"my-apps/a"}) {
		t.Errorf("got %q", got)
	}
}

// Turborepo hides the environment from its tasks and replays cached output, so each package runs by itself.
func TestTurborepo(t *testing.T) {
	t.Parallel()
	dir := project(t, `-- package.json --
{"workspaces": ["a"], "scripts": {"test": "turbo run test --parallel", "lint": "turbo run lint", "build": "turbo run build"}}
-- turbo.json --
{"tasks": {"test": {"dependsOn": ["^build", "build"]}}}
-- node_modules/.bin/turbo --
-- node_modules/.bin/eslint --
-- a/package.json --
{"scripts": {"test": "node --test", "lint": "eslint --fix", "build": "node build.js"}}`)
	install(t, dir, "node")
	suite := resolve(t, dir, config.Stack{})
	var lines []string
	for _, p := range suite.Parts {
		lines = append(lines, p.line())
	}
	if !slices.Equal(lines, []string{"turbo run build", "cd a && npm run test"}) || !slices.Equal(suite.Checks, []string{"npm run build"}) {
		t.Errorf("got %q, with the checks %q", lines, suite.Checks)
	}
}
