package proof

import (
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/testrun"
)

// A Bar is what a run after the code has to clear.
type Bar struct {
	Claims   []Claim // as Red returned them
	Baseline testrun.Report
	// Rewritten test files were changed with the user's consent, so their old tests may be gone.
	Rewritten []string
}

// A Verdict is the judgement of a run after the code.
type Verdict struct {
	Claims   []Claim
	Problems []string
	Kept     int            // tests that passed at baseline and still do
	Flaky    []string       // tests that passed only on the rerun
	Broken   []testrun.Test // those that passed at baseline and now fail
}

// Green judges a run of the whole suite. flaky holds the keys of tests that passed only on a rerun.
func (b Bar) Green(report testrun.Report, flaky []string) Verdict {
	v := b.Own(report, flaky)
	before, after := byKey(b.Baseline), byKey(report)
	var broken, gone []string
	for _, old := range b.Baseline.Tests {
		now := after[old.Key()]
		switch {
		case before[old.Key()].Status != testrun.Passed:
		case now.Status == testrun.Passed:
			v.Kept++
		case now.Status == testrun.Failed:
			broken, v.Broken = append(broken, label(old)), append(v.Broken, old)
		case !slices.Contains(b.Rewritten, old.File):
			gone = append(gone, label(old))
		}
	}
	var newlyFailing []string
	for _, test := range report.Tests {
		claims := func(c Claim) bool { return slices.Contains(c.Names, test.Name) }
		if was := before[test.Key()].Status; test.Status == testrun.Failed && was != testrun.Failed && was != testrun.Passed && !slices.ContainsFunc(v.Claims, claims) {
			newlyFailing = append(newlyFailing, label(test))
		}
		if slices.Contains(flaky, test.Key()) {
			v.Flaky = append(v.Flaky, label(test))
		}
	}
	v.Problems = appendList(v.Problems, "These tests passed before the feature and now fail", broken)
	v.Problems = appendList(v.Problems, "These tests passed before the feature and now do not run", gone)
	v.Problems = appendList(v.Problems, "These other new tests fail", newlyFailing)
	for _, u := range report.Unbuilt {
		if !wasUnbuilt(b.Baseline, u) {
			v.Problems = append(v.Problems, "These tests do not build: "+strings.Join(u.Files, ", ")+".")
		}
	}
	if len(v.Problems) == 0 && report.ExitCode != 0 && b.Baseline.ExitCode == 0 {
		v.Problems = append(v.Problems, fmt.Sprintf("The test command exits with %d, and it exited with 0 before the feature.", report.ExitCode))
	}
	return v
}

// Own judges the feature's own tests alone.
func (b Bar) Own(report testrun.Report, flaky []string) Verdict {
	v, before := Verdict{Claims: slices.Clone(b.Claims)}, byKey(b.Baseline)
	var failing, skipped, absent []string
	for i, c := range v.Claims {
		tests := c.results(report, before)
		v.Claims[i].Names = names(tests)
		// An exit code will do only if this command has never told us more.
		byExitCode := report.ExitOnly && b.Baseline.ExitOnly && c.Before != Failed && c.Before != NotBuilt
		switch {
		case byExitCode && report.ExitCode == 0:
			v.Claims[i].After = ExitedWell
		case byExitCode || having(testrun.Failed, tests):
			failing = append(failing, c.ID)
		case having(testrun.Skipped, tests):
			skipped = append(skipped, c.ID)
		case len(tests) == 0 || !isSubset(c.Names, v.Claims[i].Names):
			absent = append(absent, c.ID)
		case slices.ContainsFunc(tests, func(t testrun.Test) bool { return slices.Contains(flaky, t.Key()) }):
			v.Claims[i].After = Flaky
		default:
			v.Claims[i].After = Passed
		}
	}
	v.Problems = appendList(v.Problems, "These tests of the feature fail", failing)
	v.Problems = appendList(v.Problems, "These tests of the feature were skipped, which counts as failing", skipped)
	v.Problems = appendList(v.Problems, "These tests of the feature did not run, or not all of their cases did", absent)
	return v
}

// Passing is how many of the feature's tests passed.
func (v Verdict) Passing() (count int) {
	for _, c := range v.Claims {
		if c.After != "" {
			count++
		}
	}
	return count
}

// Judge runs the whole suite, reruns what fails once, and gives the verdict.
func (b Bar) Judge(run func(only []string) (testrun.Report, error)) (testrun.Report, Verdict, error) {
	report, err := run(nil)
	var flaky []string
	if suspects, ok := b.suspects(report); ok && err == nil {
		var second testrun.Report
		second, err = run(suspects)
		report, flaky = rerun(report, second)
	}
	return report, b.Green(report, flaky), err
}

// suspects names the files of the tests that deserve one rerun: those that ran
// and failed, unless they did so at baseline too. ok is false if a rerun cannot turn the run green.
func (b Bar) suspects(report testrun.Report) (files []string, ok bool) {
	before := byKey(b.Baseline)
	for _, test := range report.Tests {
		if test.Status == testrun.Failed && before[test.Key()].Status != testrun.Failed && !slices.Contains(files, test.File) {
			files = append(files, test.File)
		}
	}
	ok = len(files) > 0 && !slices.ContainsFunc(report.Unbuilt, func(u testrun.Unbuilt) bool { return !wasUnbuilt(b.Baseline, u) })
	if slices.Contains(files, "") {
		files = nil
	}
	return files, ok
}

// rerun returns first with the failures that passed in second counted as passes, and their keys.
func rerun(first, second testrun.Report) (merged testrun.Report, flaky []string) {
	merged, again := first, byKey(second)
	merged.Tests = slices.Clone(first.Tests)
	for i, test := range merged.Tests {
		if test.Status == testrun.Failed && again[test.Key()].Status == testrun.Passed {
			merged.Tests[i], flaky = again[test.Key()], append(flaky, test.Key())
		}
	}
	if !having(testrun.Failed, merged.Tests) {
		merged.ExitCode = second.ExitCode
	}
	return merged, flaky
}

// Excuse returns a baseline in which those of the tests that fail in onBase count as failing already, and names them.
func Excuse(baseline, onBase testrun.Report, tests []testrun.Test) (_ testrun.Report, excused []string) {
	baseline.Tests = slices.Clone(baseline.Tests)
	again := byKey(onBase)
	for i, test := range baseline.Tests {
		if slices.Contains(tests, test) && again[test.Key()].Status == testrun.Failed {
			baseline.Tests[i].Status, baseline.ExitCode, excused = testrun.Failed, onBase.ExitCode, append(excused, label(test))
		}
	}
	return baseline, excused
}

func label(test testrun.Test) string {
	if test.File == "" {
		return test.Name
	}
	return test.Name + " (" + test.File + ")"
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}
