// Package proof judges test results: was each test red before the code, and is it green after?
package proof

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/testrun"
)

// An Outcome is what the engine saw a test do.
type Outcome string

// The outcomes, as the evidence words them.
const (
	Failed     Outcome = "failed"
	NotBuilt   Outcome = "did not build"
	ExitedBad  Outcome = "command failed"
	Guarded    Outcome = "passed (guard)"
	Kept       Outcome = "unchanged"
	AlreadyMet Outcome = "passed already"
	Passed     Outcome = "passed"
	Flaky      Outcome = "passed on rerun"
	ExitedWell Outcome = "command passed"
	Manual     Outcome = "manual"
	Unproven   Outcome = "unproven"
)

// A Claim is one test id of the test spec, and what has been seen of it.
type Claim struct {
	ID            string
	Name          string   // set if the test is known by the runner's name for it, and carries no id
	IsWholeFile   bool     // it stands for the tests of its files, which did not build
	IsSeenFailing bool     // on running code, when the code was broken on purpose
	Guard         bool     // it may pass before the code
	IsKept        bool     // a refinement has left its test as it was
	Files         []string // the feature's test files that carry the id
	Names         []string // the tests that the runner reported for it
	Before, After Outcome
}

// Locate finds each row's id in the feature's test files, given by path.
// It also returns the ids that are in none of them.
func Locate(rows []blueprint.Row, sources map[string]string) (claims []Claim, missing []string) {
	for _, row := range rows {
		if row.IsManual() {
			continue
		}
		if i := slices.IndexFunc(claims, func(c Claim) bool { return c.ID == row.TestID }); i >= 0 {
			claims[i].Guard = claims[i].Guard && row.Guard
			continue
		}
		claim := Claim{ID: row.TestID, Name: row.Existing, Guard: row.Guard}
		if claim.Name != "" {
			claims = append(claims, claim)
			continue
		}
		for _, file := range slices.Sorted(maps.Keys(sources)) {
			if carries(sources[file], row.TestID) {
				claim.Files = append(claim.Files, file)
			}
		}
		if claims = append(claims, claim); len(claim.Files) == 0 {
			missing = append(missing, row.TestID)
		}
	}
	return claims, missing
}

// carries looks for the id outside comments, as a comment is no test.
func carries(source, id string) bool {
	for line := range strings.Lines(source) {
		if !isComment(line) && blueprint.MentionsID(line, id) {
			return true
		}
	}
	return false
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	if _, after, closes := strings.Cut(line, "*/"); closes && after != "" && !strings.HasPrefix(line, "//") {
		return false
	}
	return slices.ContainsFunc([]string{"//", "# ", "/*", "* "}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// results returns the claim's tests. Ids recur in every feature, so a test that
// passed before the run counts only when there is no new one.
func (c Claim) results(report testrun.Report, baseline map[string]testrun.Test) []testrun.Test {
	var fresh, old []testrun.Test
	for _, test := range report.Tests {
		if !c.covers(test) || c.IsWholeFile && baseline[test.Key()].Status == testrun.Failed {
			continue
		}
		if baseline[test.Key()].Status == testrun.Passed {
			old = append(old, test)
		} else {
			fresh = append(fresh, test)
		}
	}
	if len(fresh) == 0 && (c.Guard || c.Name != "" || c.IsWholeFile) {
		return old
	}
	return fresh
}

func (c Claim) covers(test testrun.Test) bool {
	isInFiles := test.File == "" || slices.Contains(c.Files, test.File)
	switch {
	case c.IsWholeFile:
		return isInFiles && test.Status != testrun.Skipped
	case c.Name != "" && c.Guard:
		return isNamed(test, c.Name)
	case c.Name != "":
		return isInFiles && test.Name == c.Name
	}
	return isInFiles && blueprint.MentionsID(test.Name, c.ID)
}

func byKey(report testrun.Report) map[string]testrun.Test {
	tests := make(map[string]testrun.Test, len(report.Tests))
	for _, test := range report.Tests {
		// Of two tests with one name, a pass must not hide a failure.
		if tests[test.Key()].Status != testrun.Failed {
			tests[test.Key()] = test
		}
	}
	return tests
}

func having(status testrun.Status, tests []testrun.Test) bool {
	return slices.ContainsFunc(tests, func(t testrun.Test) bool { return t.Status == status })
}

// Red judges the run before the code. It returns the claims with what was seen,
// and what Nigel must put right.
func Red(claims []Claim, baseline, report testrun.Report) ([]Claim, []string) {
	claims, before := slices.Clone(claims), byKey(baseline)
	problems := faults(claims, baseline, report)
	var unbuilt []string
	for _, u := range report.Unbuilt {
		unbuilt = append(unbuilt, u.Files...)
	}
	var passing, skipped, absent []string
	for i, c := range claims {
		tests := c.results(report, before)
		if claims[i].Names = names(tests); c.Name != "" && len(tests) > 0 {
			claims[i].Files = []string{tests[0].File}
		}
		switch {
		case having(testrun.Skipped, tests):
			skipped = append(skipped, c.ID)
		case having(testrun.Failed, tests):
			claims[i].Before = Failed
		case c.IsKept:
			claims[i].Before = Kept
		case overlap(c.Files, unbuilt):
			claims[i].Before = NotBuilt
		case report.ExitOnly && report.ExitCode != 0:
			claims[i].Before = ExitedBad
		case len(tests) == 0 && !report.ExitOnly:
			absent = append(absent, strings.TrimSpace(c.ID+" "+c.Name))
		case c.Name != "":
			claims[i].Before = Passed
		case c.Guard:
			claims[i].Before = Guarded
		default:
			passing = append(passing, c.ID)
		}
	}
	problems = appendList(problems, "These tests pass although the feature does not exist, so they prove nothing. Each must call the real code. Mark one GUARD: only if its criterion is about behaviour that must not change", passing)
	problems = appendList(problems, "These tests were skipped, which is not a failure", skipped)
	problems = appendList(problems, "The runner reported no new test whose name has these ids", absent)
	if len(absent) > 0 && report.Output != "" {
		problems = append(problems, "The runner's output:\n"+report.Output)
	}
	return claims, problems
}

// faults describes the test files that are wrong, and not just ahead of the code.
func faults(claims []Claim, baseline, report testrun.Report) (problems []string) {
	for _, u := range report.Unbuilt {
		isOurs := slices.ContainsFunc(claims, func(c Claim) bool { return overlap(c.Files, u.Files) })
		if u.Fault && (isOurs || !wasUnbuilt(baseline, u)) {
			problems = append(problems, fmt.Sprintf("%s cannot run, for a reason that the feature will not cure:\n%s", strings.Join(u.Files, ", "), u.Output))
		}
	}
	return problems
}

// RedOrAlreadyMet is Red for a refinement, where the code may meet the change as it stands.
func RedOrAlreadyMet(claims []Claim, baseline, report testrun.Report) ([]Claim, []string) {
	lenient := slices.Clone(claims)
	for i := range lenient {
		lenient[i].Guard = true
	}
	lenient, problems := Red(lenient, baseline, report)
	if CountRed(lenient) > 0 {
		return Red(claims, baseline, report)
	}
	for i, c := range lenient {
		if c.Before == Guarded {
			lenient[i].Before = AlreadyMet
		}
	}
	return lenient, problems
}

// PassedIn reports whether the claim has tests in a report, and they all passed.
func (c Claim) PassedIn(report testrun.Report) bool {
	if report.ExitOnly {
		return len(c.Files) > 0 && report.ExitCode == 0
	}
	tests := c.results(report, nil)
	return len(tests) > 0 && !having(testrun.Failed, tests) && !having(testrun.Skipped, tests)
}

// ClaimsOf returns the claims of one criterion's tests.
func ClaimsOf(m blueprint.Mapping, claims []Claim) []Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c Claim) bool {
		return !slices.ContainsFunc(m.Tests, func(row blueprint.Row) bool { return row.TestID == c.ID })
	})
}

func (c Claim) wasRed() bool {
	return c.Before == Failed || c.Before == NotBuilt || c.Before == ExitedBad
}

// CountRed is how many claims were seen not to pass before the code.
func CountRed(claims []Claim) (red int) {
	for _, c := range claims {
		if c.wasRed() {
			red++
		}
	}
	return red
}

func wasUnbuilt(baseline testrun.Report, u testrun.Unbuilt) bool {
	return slices.ContainsFunc(baseline.Unbuilt, func(old testrun.Unbuilt) bool {
		return overlap(old.Files, u.Files) || len(old.Files)+len(u.Files) == 0
	})
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// appendList adds a problem that names items, if there are any.
func appendList(problems []string, lead string, items []string) []string {
	if len(items) == 0 {
		return problems
	}
	return append(problems, lead+": "+Sample(items)+".")
}

// Sample joins the first few dozen items, and counts the rest.
func Sample(items []string) string {
	const most = 30
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func names(tests []testrun.Test) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}
