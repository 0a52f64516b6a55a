package testrun

import (
	"slices"
	"strings"
	"testing"

	"murmur8/internal/config"
)

func TestDetectedChecks(t *testing.T) {
	t.Parallel()
	const tools = "-- .venv/pyvenv.cfg --\n-- .venv/bin/ruff --\n-- .venv/bin/mypy --\n-- node_modules/.bin/eslint --\n-- node_modules/.bin/tsc --\n"
	scripts := func(text string) string {
		return `-- package.json --` + "\n" + `{"devDependencies": {"typescript": "*"}, "scripts": {` + text + "}}\n"
	}
	for files, want := range map[string]string{
		"": "",
		scripts(`"lint": "eslint .", "build": "tsc -p ."`) + "-- tsconfig.json --":             "npm run lint; npm run build",
		scripts(`"lint": "npm run l", "l": "eslint --fix ."`) + "-- tsconfig.json --":          "npx tsc --noEmit",
		scripts(`"lint": "npx absent", "build": "absent", "typecheck": "tsc --watch"`):         "",
		"-- pyproject.toml --\n[tool.ruff.lint]\n[tool.mypy]\nstrict = true\n[a]\nfiles = 'x'": "ruff check --no-fix --no-cache .; mypy .",
		"-- mypy.ini --\n[mypy]\n\nfiles = src":                                                "mypy",
	} {
		dir := project(t, tools+files)
		install(t, dir, "npm")
		if got := strings.Join(resolve(t, dir, config.Stack{TestCommand: "true"}).Checks, "; "); got != want {
			t.Errorf("%s\ngot %q, want %q", files, got, want)
		}
		if got := resolve(t, dir, config.Stack{TestCommand: "true", Checks: []string{}}).Checks; len(got) > 0 {
			t.Errorf("not turned off: %q", got)
		}
	}
	for _, line := range []string{"no-such-linter", "lint '", "true --watch"} {
		if _, err := Resolve(t.TempDir(), config.Stack{TestCommand: "true", Checks: []string{line}}); err == nil || !strings.Contains(err.Error(), fixChecks) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestOnlyNewComplaintsOfARealCheckCount(t *testing.T) {
	t.Parallel()
	const old = "func main() { fmt.Printf(\"%d\", \"old\") }\n"
	check := func(code string) []CheckResult {
		dir := project(t, "-- go.mod --\nmodule shop\n-- main.go --\npackage main\nimport \"fmt\"\n"+code)
		before := listing(dir, nil)
		suite := resolve(t, dir, config.Stack{})
		results, err := suite.Check(t.Context(), dir)
		must(t, err)
		if len(results) != 2 || results[0].Passed || !results[1].Passed || !slices.Equal(before, listing(dir, nil)) {
			t.Fatalf("got %+v, leaving %v", results, listing(dir, nil))
		}
		return results
	}
	before := check(old)
	faults := NewFaults(before, check("func Fee(n int) { n = n }\n"+old))
	if len(faults) != 1 || !strings.Contains(faults[0], "self-assignment") || strings.Contains(faults[0], "Printf") {
		t.Errorf("got %q", faults)
	}
}

func TestNewFaults(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, moved, added string }{
		{"a.py:1:80: E501 line too long (90 > 79)\nb.py:2:1: F401 'os' unused\nFound 2 errors in 0.3s", "b.py:9:1: F401 'os' unused\r\nFound 1 error in 12ms", "a.py:7:1: F401 'os' unused\na.py:1:80: E501 line too long (91 > 79)"},
		{"a.ts(1,2): error TS2322: no", "renamed.ts(11,2): error TS2322: no", "a.ts(1,2): error TS2345: no"},
		{"src/a.js\n  1:1  error  'x' unused  no-unused-vars\n\n✖ 1 problem", "src/a.js\n  10:11  error    'x' unused    no-unused-vars\n", "src/a.js\n  3:1  error  'x' unused  no-unused-vars"},
		{"error: unused `x`\n --> src/a.rs:1:2\n  |\n1 | let x;", "  Checking a v0.1.0\nerror: unused `x`\n  --> src/a.rs:12:2\n   |\n12 | let x; let z;", "error: unused `y`\n --> src/a.rs:3:2"},
		{"a.go:3:2: unchecked (errcheck)\n\tf(a)\n\t^\n1 issues:", "a.go:4:2: unchecked (errcheck)\n\tf(a, b)\n\t^", "a.go:8:2: unchecked (errcheck)"},
		{"[warn] a.js\n[warn] b.js\n[warn] Issues found in 2 files.\nDone in 1.2s", "[warn] b.js\n[warn] a.js\nDone in 900ms", "[warn] c.js"},
	} {
		result := func(output string) []CheckResult { return []CheckResult{{Command: "lint", Output: output}} }
		if faults := NewFaults(result(c.before), result(c.moved)); len(faults) > 0 {
			t.Errorf("old complaints block: %q", faults)
		}
		if faults := NewFaults(result(c.before), result(c.moved+"\n"+c.added)); len(faults) != 1 {
			t.Errorf("%q is not seen", c.added)
		}
	}
	if faults := NewFaults([]CheckResult{{Command: "lint", Passed: true}}, []CheckResult{{Command: "lint"}}); len(faults) != 1 {
		t.Error("a silent failure is not seen")
	}
}
