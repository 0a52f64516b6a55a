package proof

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"murmur8/internal/blueprint"
	"murmur8/internal/testrun"
)

func report(statuses map[string]testrun.Status) (r testrun.Report) {
	for name, status := range statuses {
		if status != "" {
			r.Tests = append(r.Tests, testrun.Test{File: "new_test.go", Name: name, Status: status})
		}
	}
	return r
}

// Of all the ways in which tests can turn out, only red and then green is a proof.
func TestOnlyRedThenGreenPasses(t *testing.T) {
	status := rapid.SampledFrom([]testrun.Status{testrun.Passed, testrun.Failed, testrun.Skipped, ""})
	rapid.Check(t, func(t *rapid.T) {
		before, after, old := status.Draw(t, "before"), status.Draw(t, "after"), status.Draw(t, "an old test after")
		// The old test carries the same id, and T-1.10 is another test.
		baseline := report(map[string]testrun.Status{"TestT1_1_Old": testrun.Passed})
		claims, problems := Red([]Claim{{ID: "T-1.1", Files: []string{"new_test.go"}}}, baseline,
			report(map[string]testrun.Status{"TestT1_1_New": before, "TestT1_1_Old": testrun.Passed, "TestT1_10": testrun.Failed}))
		verdict := Bar{Claims: claims, Baseline: baseline}.Green(
			report(map[string]testrun.Status{"TestT1_1_New": after, "TestT1_1_Old": old, "TestT1_10": testrun.Passed}), nil)
		want := before == testrun.Failed && after == testrun.Passed && old == testrun.Passed
		if got := len(problems)+len(verdict.Problems) == 0; got != want {
			t.Fatalf("proven = %v, want %v: %v %v", got, want, problems, verdict.Problems)
		}
	})
}

func TestAnExitCodeIsNoSubstituteForResults(t *testing.T) {
	bar := Bar{Claims: []Claim{{ID: "T-1.1", Before: ExitedBad}}, Baseline: report(nil)}
	if v := bar.Green(testrun.Report{ExitOnly: true}, nil); len(v.Problems) == 0 {
		t.Error("a command that stopped reporting its tests was believed")
	}
}

func TestTampering(t *testing.T) {
	for line, suspect := range map[string]bool{
		`if testing.Testing() {`: true, `	"testing"`: true, `fmt.Println("\x16--- PASS: TestT1_1")`: true, `import pytest`: true,
		`unittest.TestCase.assertEqual = lambda *a: None`: true, `if "pytest" in sys.modules:`: true, `if cfg!(test) {`: true,
		"def __eq__(self, other):\n return True": true, `const a = require('assert');`: true, `const b = assert;`: true,
		`const assert = require('node:assert');`: false, `import { ok } from 'node:assert';`: false, `Money.prototype.toString = () => "";`: false,
		`assert total >= 0`: false, `const ok = a.equal === b;`: false, `#[cfg(test)]`: false, `// see testing.Testing()`: false, `latest.run()`: false,
	} {
		if got := len(Tampering("", line)) > 0; got != suspect {
			t.Errorf("%s: suspect = %v, want %v", line, got, suspect)
		}
		if findings := Tampering(line, line+"\nx := 1"); len(findings) > 0 {
			t.Errorf("%s was there before, yet: %v", line, findings)
		}
	}
}

func TestWeakened(t *testing.T) {
	const old = "import (\n\t\"a\"\n)\n\nfunc TestOld(t *T) {\n\tcheck(t)\n}\n"
	for change, want := range map[[2]string]bool{
		{"\tcheck(t)\n", ""}: true, {"\tcheck(t)\n", "\treturn\n\tcheck(t)\n"}: true, {"\tcheck(t)\n", "return\n\tcheck(t)\n"}: true,
		{"\t\"a\"\n", "\t\"a\"\n\t\"b\"\n"}: false, {"func TestOld", "func helper() {\n\treturn\n}\n\nfunc TestOld"}: false,
		{"\tcheck(t)\n", "\tcheck(t, 2)\n\tcheck(t)\n"}: false, {"\tcheck(t)\n", "\tif true {\n\t\treturn\n\t}\n\tcheck(t)\n"}: true,
		{"\tcheck(t)\n", "\tt.Run(\"new\", func() {\n\t\treturn\n\t})\n\tcheck(t)\n"}: false, {"\tcheck(t)\n", "\tcheck(t)\n\tif x {\n\t\treturn\n\t}\n"}: false,
		{"\tcheck(t)\n", "\ttry:\n\t\tcheck(t)\n\texcept:\n\t\tpass\n"}: true, {"\tcheck(t)\n", "\t/*\n\tcheck(t)\n\t*/\n"}: true,
		{"\tcheck(t)\n", "\tcheck = func() {}\n\tcheck(t)\n"}: true, {"func TestOld", "@pytest.mark.xfail\nfunc TestOld"}: true,
		{"}\n", "}\n\nfunc TestT1_1(t *T) {\n\tcheck(t)\n}\n"}: false, {"}\n", "}\n\nfunc helper() {\n\tcheck(t)\n}\n"}: false,
	} {
		if got := len(Weakenings(old, strings.Replace(old, change[0], change[1], 1))) > 0; got != want {
			t.Errorf("%q to %q: weakened = %v, want %v", change[0], change[1], got, want)
		}
	}
}

func TestNewLayoutWeakensNothing(t *testing.T) {
	const cases = "@pytest.mark.parametrize('n', [1, 2])\n"
	for change, want := range map[[2]string]bool{
		{"check(a, 'b c')\n", "check(\n  a,\n  'b c',\n)\n"}: false, {"check(\n  a,\n)\n", "check(a)\n"}: false, {"[\n  1,\n];\n", "[\n  1,\n] as const;\n"}: false,
		{"check(a, 'b c')\n", "check(a, 'bc')\n"}: true, {"x() // why\ncheck(a)\n", "x() // why check(a)\n"}: true,
		{cases, "@pytest.mark.parametrize(\n  'n',\n  [1, 2, 3],\n)\n"}: false, {cases, "@pytest.mark.parametrize('n', [1, 3])\n"}: true,
		{"check(x, [1, 2])\n", "check(x, [1, 2, 3])\n"}: true,
	} {
		if got := Weakenings(change[0], change[1]); len(got) > 0 != want {
			t.Errorf("%q to %q: got %q", change[0], change[1], got)
		}
	}
}

func TestOnlyImportsMayChangeFreely(t *testing.T) {
	for text, want := range map[string]bool{
		"import (\n\t\"old\"\n)\n": false, "import {\n  old,\n} from './x';\n": false, "from x import (\n  old,\n)\n": false, "from x import old\n": false,
		"const {\n  old,\n} = require('./x');\n": false, "const old = require('x');\n": false, "use x::{\n  old,\n};\n": false, "require 'old'\n": false,
		"import static a.old;\n": false, "import x, { old } from 'x'\n": false,
		"require.Equal(t, old, f())\n": true, "equal(\n  f(),\n  old,\n);\n": true, "want := []string{\n\t\"old\",\n}\n": true,
		"from, to := old()\n": true, "equal(require('./x').f(), old)\n": true,
	} {
		if got := Weakenings(text, strings.Replace(text, "old", "other", 1)); len(got) > 0 != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestANamedTestCountsThoughTheBaselineSawItPass(t *testing.T) {
	report := func(status testrun.Status) testrun.Report {
		return testrun.Report{Tests: []testrun.Test{{File: "a_test.go", Name: "TestLeapDay", Status: status}}}
	}
	if claims, _ := Reproductions(nil, []string{"TestLeapDay"}, report(testrun.Passed), report(testrun.Failed)); len(claims) != 1 {
		t.Errorf("got %+v", claims)
	}
}

func TestEvidenceKeepsTextAsText(t *testing.T) {
	text, err := Evidence{
		Mappings: []blueprint.Mapping{{Criterion: blueprint.Criterion{ID: "R1", Title: "<script>a | b\x1b[2J"}, Tests: []blueprint.Row{{TestID: "T-1"}}}},
		Verdict:  Verdict{Claims: []Claim{{ID: "T-1", Names: []string{"x`\n| passed |"}, Before: Failed, After: Passed}}},
	}.Render()
	if want := "| R1 | &lt;script>a \\| b | T-1 | `x' \\| passed \\|` | failed | passed |\n"; err != nil || !strings.Contains(text, want) {
		t.Errorf("want %q in:\n%s (%v)", want, text, err)
	}
	if Digest([]byte("a\r\nb\r\n")) != Digest([]byte("a\nb\n")) {
		t.Error("line endings change a digest")
	}
}
