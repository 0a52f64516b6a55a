package proof

import (
	"slices"

	"murmur8/internal/testrun"
)

// What else a test may turn out to do when it is run again later.
const (
	Skipped Outcome = "skipped"
	Missing Outcome = "missing"
	Retired Outcome = "superseded"
)

// IsRed reports whether a test was seen not to pass.
func (o Outcome) IsRed() bool { return Claim{Before: o}.wasRed() }

// IsGreen reports whether a test was seen to pass.
func (o Outcome) IsGreen() bool { return o == Passed || o == Flaky || o == ExitedWell }

// Recheck judges claims by one run, as Green does, and also says what became of those that do not pass.
func Recheck(claims []Claim, report testrun.Report) []Claim {
	claims = Bar{Claims: claims, Baseline: testrun.Report{ExitOnly: true}}.Own(report, nil).Claims
	for i, c := range claims {
		tests := c.results(report, nil)
		if c.Name != "" && len(tests) > 0 {
			claims[i].Files = []string{tests[0].File}
		}
		switch {
		case len(c.Files) == 0 && c.Name == "":
			claims[i].After, claims[i].Names = Missing, nil
		case c.After != "":
		case report.ExitOnly:
			claims[i].After = ExitedBad
		case having(testrun.Failed, tests):
			claims[i].After = Failed
		case having(testrun.Skipped, tests):
			claims[i].After = Skipped
		case slices.ContainsFunc(report.Unbuilt, func(u testrun.Unbuilt) bool { return overlap(u.Files, c.Files) }):
			claims[i].After = NotBuilt
		default:
			claims[i].After = Missing
		}
	}
	return claims
}

// Replay says what a claim's tests did in red, a run without the code. An id may be in the
// files of several features, so it is red only if it is red in each file that has a new test for it.
func Replay(c Claim, baseline, red, green testrun.Report) Outcome {
	c.Guard = c.Guard || c.Name == "" // so that Red tells a pass from an absence
	var parts []Claim
	for _, test := range c.results(green, byKey(baseline)) {
		if part := c; !slices.ContainsFunc(parts, func(p Claim) bool { return p.Files[0] == test.File }) {
			part.Files = []string{test.File}
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		parts = []Claim{c}
	}
	parts, _ = Red(parts, baseline, red)
	for _, part := range parts {
		switch {
		case part.Before == "":
			return Missing
		case !part.wasRed():
			return Passed
		}
	}
	return parts[0].Before
}

// MarkdownText keeps text from being read as Markdown or HTML, in a table too.
func MarkdownText(text string) string { return markdownText(text) }
