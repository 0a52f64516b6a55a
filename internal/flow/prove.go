package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// proofState is the case for the feature, as far as it has been made.
type proofState struct {
	Claims         []proof.Claim // as they were at red
	Rewritten      []string      // test files changed with the user's consent
	suite          testrun.Suite
	files          []string // the feature's own test files
	adopted        []string // those of them that were there before the run
	mappings       []blueprint.Mapping
	hasBaseline    bool
	isPinned       bool // the test command has worked once
	baseline       testrun.Report
	leavesBaseline func(testrun.Test) bool // what a refinement has changed; may be nil
	digests        map[string]string       // of the files, on disk at red
	isRed          bool
	red, green     testrun.Report
	verdict        proof.Verdict
	isUnproven     bool // the user chose to go on with no suite

	isBaselineUnderWay bool
	suiteTime, ownTime time.Duration // of all the tests, and of the feature's
	isSelfContained    bool          // every claim is in the feature's own files
	excused            []string      // tests that passed at baseline, and then failed without the change too
	weakenings         []string      // of old tests, as approved
	reasons            []string      // Nigel's, for the tests that he supersedes
	inlineChanged      []string      // source files whose inline tests Codey changed, as approved
	manual             []string      // criteria that the user agreed to check by hand

	dispute      string   // Codey's, until red has been shown again
	carried      []string // old tests that the feature had changed before a rework
	userEdited   []string // tests that the user changed after red
	hasUsersCode bool     // the user changed other code after red
	wasWarned    bool     // about tampering
	accepted     []string // signs of tampering that the user let pass
}

// bar is what a run with the code has to clear.
func (s proofState) bar() proof.Bar {
	bar := proof.Bar{Claims: s.Claims, Baseline: s.baseline, Rewritten: slices.Concat(s.Rewritten, s.userEdited, s.carried, s.inlineChanged)}
	if s.leavesBaseline != nil {
		bar.Baseline.Tests = slices.DeleteFunc(slices.Clone(s.baseline.Tests), s.leavesBaseline)
	}
	return bar
}

// testWithoutCode runs the given test files, or all, and keeps the report as the one at red.
func (p *pipeline) testWithoutCode(only []string) (problem string, err error) {
	t, err := p.testWithout(p.codeChanges, "red", only)
	if len(t.Touched) > 0 {
		problem = "These test files changed while they ran: " + proof.Sample(t.Touched) + ". Tests must not write to themselves or their fixtures."
	}
	p.proof.digests, p.proof.red, p.proof.ownTime, p.proof.isSelfContained = t.Digests, t.Report, t.Took, len(only) > 0
	return problem, err
}

// showRed runs the feature's tests without its code.
func (p *pipeline) showRed(claims []proof.Claim) (problem string, err error) {
	only := p.proof.files
	if slices.ContainsFunc(claims, func(c proof.Claim) bool { return c.Name != "" }) {
		only = nil // an existing test may be anywhere
	}
	if problem, err = p.testWithoutCode(only); err != nil || problem != "" {
		return problem, err
	}
	judge := proof.Red
	if p.refinement != nil || len(p.proof.adopted) > 0 {
		judge = proof.RedOrAlreadyMet
	}
	claims, problems := judge(claims, p.proof.bar().Baseline, p.proof.red)
	if len(problems) > 0 {
		return strings.Join(problems, "\n"), nil
	}
	if proof.CountRed(claims) == 0 && len(claims) > 0 && p.refinement == nil && p.opts.Rework == nil {
		answer, err := p.ask(run.Question{Kind: "no-red", Choices: []string{"retry", "accept", "abort"},
			Text: "None of the feature's tests fails before the code, so they cannot prove it. That is right for a pure refactor; otherwise the feature may exist already.\n" +
				"Retry sends them back to Nigel. Accept locks them, and they must still pass afterwards; the evidence will show nothing as going from red to green."})
		if err != nil || answer.Text == "retry" {
			return "None of the tests fails without the feature. At least one must.", err
		}
	}
	p.lock(claims)
	return "", nil
}

func (p *pipeline) lock(claims []proof.Claim) {
	p.proof.Claims, p.proof.isRed = claims, true
	red := proof.CountRed(claims)
	p.run.Emit(run.Event{Kind: run.Tested, Tests: &run.Tally{Red: red, Green: len(claims) - red}, Text: fmt.Sprintf("Red: %d of %s without the code; the tests are now locked", red, count(len(claims), "test fails", "tests fail"))})
}

// showGreen runs the whole suite with the code.
func (p *pipeline) showGreen() (problem string, err error) {
	if p.proof.isSelfContained && p.proof.suiteTime > max(slowSuite, 2*p.proof.ownTime) {
		report, problem, err := p.testUnderLock(p.proof.files)
		if err != nil || problem != "" {
			return problem, err
		}
		if v := p.proof.bar().Own(report, nil); len(v.Problems) > 0 {
			return p.announce(v, report), nil
		}
	}
	report, v, err := p.proof.bar().Judge(func(only []string) (report testrun.Report, err error) {
		if problem == "" {
			report, problem, err = p.testUnderLock(only)
		}
		return report, err
	})
	if err != nil || problem != "" {
		return problem, err
	}
	if len(v.Broken) > 0 && len(v.Problems) == 1 {
		if isExcused, err := p.excuse(v.Broken); err != nil {
			return "", err
		} else if isExcused {
			return p.showGreen()
		}
	}
	return p.announce(v, report), nil
}

// announce keeps a verdict and tells it. It returns what Codey must put right.
func (p *pipeline) announce(v proof.Verdict, report testrun.Report) (problem string) {
	p.proof.verdict, p.proof.green = v, report
	tested := run.Event{Kind: run.Tested, Tests: &run.Tally{Red: len(v.Claims) - v.Passing(), Green: v.Passing()}}
	tested.Text = fmt.Sprintf("Green: %d of %s, and %d from before", v.Passing(), count(len(v.Claims), "test passes", "tests pass"), v.Kept)
	if len(v.Problems) > 0 {
		tested.Text = "Not g" + tested.Text[1:]
		problem = strings.Join(v.Problems, "\n") + "\n\nThe runner's output:\n" + report.Output
	}
	p.run.Emit(tested)
	if len(v.Flaky) > 0 {
		p.say(run.Warning, "Flaky, passing only on the rerun: %s", proof.Sample(v.Flaky))
	}
	return problem
}

// testUnderLock returns a report only if the files that were tested are still those in the tree.
func (p *pipeline) testUnderLock(only []string) (report testrun.Report, problem string, err error) {
	var t trial
	for range 2 { // the first change may be the user's save, or a generator's
		if t, err = p.test("green", only); err != nil {
			return report, "", err
		}
		var d delivery
		rest, err := p.enforceLock(p.codey, t.changes, &d)
		if err != nil {
			return report, "", err
		}
		if len(d.problems)+len(t.Touched) > 0 {
			return report, "Locked files were written to while the tests ran: " + proof.Sample(lists.AppendNew(t.Touched, workspace.Paths(t.changes)...)) + ". The code must not touch them.", nil
		}
		if !maps.Equal(t.Digests, p.proof.digests) {
			return report, "The locked tests on disk are not those that were red.", nil
		}
		if !slices.ContainsFunc(rest, func(c git.Change) bool { return p.ws.Owner(c.Path()) != "" }) {
			return t.Report, "", nil
		}
	}
	return report, "These files change whenever the tests run, so no version of them can be proven: " + list(t.changes) + ".", nil
}
