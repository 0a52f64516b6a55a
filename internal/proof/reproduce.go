package proof

import (
	"cmp"
	"slices"
	"strings"

	"murmur8/internal/testrun"
)

// wholeCommand stands for the tests of a command that names none.
const wholeCommand = "the test command"

// Reproductions judges the run before a fix, whose tests carry no ids. It claims what the change to
// files has made fail, and the named tests and files that were failing already.
func Reproductions(files, named []string, baseline, report testrun.Report) (claims []Claim, problems []string) {
	before := byKey(baseline)
	// Nigel may copy from the list that he was shown.
	isListed := func(entry string) bool {
		return strings.Contains(strings.ReplaceAll(strings.Join(named, "\n"), "`", ""), strings.ReplaceAll(entry, "`", ""))
	}
	var elsewhere []Claim
	withoutTests := slices.Clone(files)
	for _, test := range report.Tests {
		withoutTests = slices.DeleteFunc(withoutTests, func(file string) bool { return file == test.File })
		claim := Claim{ID: test.Name, Name: test.Name, Files: []string{test.File}, Names: []string{test.Name}, Before: Failed}
		switch {
		case test.Status != testrun.Failed:
		case slices.ContainsFunc(named, func(name string) bool { return isNamed(test, name) || name == test.File }), test.File != "" && isListed(label(test)):
			claims = append(claims, claim)
		case before[test.Key()].Status == testrun.Failed:
		case slices.Contains(files, test.File):
			claims = append(claims, claim)
		default:
			elsewhere = append(elsewhere, claim)
		}
	}
	for _, u := range report.Unbuilt {
		var ours []string
		for _, file := range u.Files {
			if slices.Contains(files, file) || wasUnbuilt(baseline, u) && isListed(file) {
				ours = append(ours, file)
			} else if slices.ContainsFunc(baseline.Tests, func(t testrun.Test) bool { return t.File == file }) {
				elsewhere = append(elsewhere, Claim{ID: file, IsWholeFile: true, Files: []string{file}, Before: NotBuilt})
			}
		}
		// A helper or a fixture has no result of its own to wait for, so one claim is for all that is built together.
		if len(ours) > 0 {
			claims = append(claims, Claim{ID: strings.Join(ours, ", "), IsWholeFile: true, Files: u.Files, Before: NotBuilt})
		}
	}
	// Only a fixture or a helper can make the tests of another file fail. Otherwise that is chance.
	if len(claims) == 0 && len(withoutTests) > 0 {
		claims = elsewhere
	}
	if report.ExitOnly && report.ExitCode != 0 && (baseline.ExitCode == 0 && len(files) > 0 || baseline.ExitCode != 0 && len(named) > 0) {
		claims = []Claim{{ID: cmp.Or(strings.Join(files, ", "), wholeCommand), IsWholeFile: true, Files: files, Before: ExitedBad}}
	}
	return claims, faults(claims, baseline, report)
}

// Labels names each of the claim's tests with its file. If the runner names none, the claim stands for itself.
func (c Claim) Labels(report testrun.Report) (labels []string) {
	for _, test := range report.Tests {
		if c.covers(test) && slices.Contains(c.Names, test.Name) {
			labels = append(labels, label(test))
		}
	}
	if len(labels) == 0 {
		return []string{c.ID}
	}
	return labels
}

// isNamed reports whether name is the test's, with or without its file and groups.
func isNamed(test testrun.Test, name string) bool {
	rest, found := strings.CutSuffix(test.Key(), name)
	return found && (rest == "" || strings.ContainsAny(rest[len(rest)-1:], ":./") || strings.HasSuffix(rest, " > "))
}

// Superseded returns the tests that passed at baseline and, in files rewritten with consent, are gone or went red.
func Superseded(rewritten []string, baseline, red, green testrun.Report) (tests []testrun.Test) {
	atRed, atGreen := byKey(red), byKey(green)
	for _, test := range baseline.Tests {
		if test.Status == testrun.Passed && slices.Contains(rewritten, test.File) &&
			(atRed[test.Key()].Status == testrun.Failed || atGreen[test.Key()].Status != testrun.Passed) {
			tests = append(tests, test)
		}
	}
	return tests
}
