package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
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
	verdict        proof.Verdict

	dispute      string   // Codey's, until red has been shown again
	carried      []string // old tests that the feature had changed before a rework
	userEdited   []string // tests that the user changed after red
	hasUsersCode bool     // the user changed other code after red
	wasWarned    bool     // about tampering
	accepted     []string // signs of tampering that the user let pass
}

// bar is what a run with the code has to clear.
func (s proofState) bar() proof.Bar {
	bar := proof.Bar{Claims: s.Claims, Baseline: s.baseline, Rewritten: slices.Concat(s.Rewritten, s.userEdited, s.carried)}
	if s.leavesBaseline != nil {
		bar.Baseline.Tests = slices.DeleteFunc(slices.Clone(s.baseline.Tests), s.leavesBaseline)
	}
	return bar
}

func (p *pipeline) isDocument(name string) bool {
	return p.feature.IsDocument(name) || name == blueprint.SystemSpec
}

func (p *pipeline) isTest(name string) bool {
	isOtherFeatures := strings.HasPrefix(name, "test/artifacts/feature_")
	return !p.isDocument(name) && !isScaffold(name) && !git.Outside(name) && !isOtherFeatures && (p.proof.suite.IsTest(name) || p.ws.Owner(name) == "nigel")
}

// isLocked is true of the files that Codey may not change in any way.
func (p *pipeline) isLocked(name string) bool {
	return p.isTest(name) || p.isDocument(name) && name != p.feature.Plan() || path.Base(name) == ".gitattributes" ||
		strings.HasPrefix(name, "test/artifacts/feature_")
}

func (p *pipeline) steers(name string) bool {
	_, steers := p.proof.suite.Steering(name, nil)
	return steers
}

// steeringChanges names the changes that alter how the tests are run, or tests that sit among the code.
func (p *pipeline) steeringChanges(changes []git.Change) ([]string, error) {
	candidates, _ := workspace.Partition(changes, func(c git.Change) bool { return p.proof.suite.HasLock(c.Path()) })
	if len(candidates) == 0 {
		return nil, nil
	}
	return run.Step(p.run, "check-steering", func() (steered []string, err error) {
		for _, c := range candidates {
			old, oldErr := p.Repo.Content(c.Old)
			now, newErr := p.Repo.Content(c.New)
			if err := errors.Join(oldErr, newErr); err != nil {
				return nil, err
			}
			if p.proof.suite.BreaksLock(c.Path(), old, now) || c.New.Exists() && !c.New.IsRegular() {
				steered = append(steered, c.Path())
			}
		}
		return steered, nil
	})
}

// A trial is one run of the tests.
type trial struct {
	Suite   testrun.Suite
	Report  testrun.Report
	Digests map[string]string
	Touched []string // the feature's test files that were written to during the run
	changes []git.Change
}

// test runs the given test files, or all, and notes what the run itself changed.
func (p *pipeline) test(step string, only []string) (trial, error) {
	t, err := run.Step(p.run, step, func() (t trial, err error) {
		if err := p.checkpoint(); err != nil {
			return t, err
		}
		t.Suite = p.proof.suite
		// The command is pinned once it has worked. Until then the user can correct it and resume.
		if !p.proof.isPinned {
			if t.Suite, err = testrun.Resolve(p.Repo.Root, p.Config.Stack); err != nil {
				return t, err
			}
		}
		t.Suite.Timeout = cmp.Or(p.Config.Stack.TestTimeout, t.Suite.Timeout)
		times := map[string]time.Time{}
		t.Digests = map[string]string{}
		for _, file := range p.proof.files {
			text, _ := p.read(file)
			times[file], t.Digests[file] = workspace.ChangedAt(p.Repo.Abs(file)), proof.Digest([]byte(text))
		}
		activity := run.Event{Kind: run.Activity, Text: "running " + t.Suite.Command}
		if p.current != nil {
			activity.Persona = title(p.current.persona)
		}
		p.run.Emit(activity)
		t.Report, err = t.Suite.Run(p.ctx, p.Repo.Root, only)
		t.Touched, _ = workspace.Partition(p.proof.files, func(file string) bool { return !workspace.ChangedAt(p.Repo.Abs(file)).Equal(times[file]) })
		return t, err
	})
	if err != nil {
		return t, err
	}
	changes, err := p.ws.Observe("look", nil)
	for _, c := range changes {
		if name := c.Path(); !c.Old.Exists() && !p.isDocument(name) && !p.steers(name) && path.Ext(name) != ".snap" {
			p.ws.Litter(name)
		} else {
			t.changes = append(t.changes, c)
		}
	}
	return t, err
}

func (p *pipeline) takeBaseline() error {
	if p.proof.hasBaseline {
		return nil
	}
	var t trial
	err := p.without(p.testsAndCode, func() (err error) {
		t, err = p.test("baseline", nil)
		return err
	})
	if err != nil {
		return err
	}
	p.proof.suite, p.proof.baseline, p.proof.hasBaseline, p.proof.isPinned = t.Suite, t.Report, true, true
	if failing := proof.AlreadyFailing(t.Report); len(failing) > 0 {
		p.say(run.Warning, "Already failing, and not held against this feature: %s", proof.Sample(failing))
	}
	if t.Report.ExitOnly {
		p.say(run.Warning, "`%s` gives no result for each test, so only its exit code can be checked. For a full proof, have it write JUnit XML to $MURMUR8_JUNIT", t.Suite.Command)
		return nil
	}
	passing, _ := workspace.Partition(t.Report.Tests, func(test testrun.Test) bool { return test.Status == testrun.Passed })
	p.say(run.Tested, "Baseline: %s", count(len(passing), "test passes", "tests pass"))
	return nil
}

func (p *pipeline) testsAndCode() ([]git.Change, error) {
	work, err := p.ws.Work("nigel", "codey")
	return slices.DeleteFunc(work, func(c git.Change) bool { return p.isDocument(c.Path()) }), err
}

// without does something while some of the run's own work is out of the tree.
func (p *pipeline) without(work func() ([]git.Change, error), do func() error) error {
	changes, err := run.Step(p.run, "work", work)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		return do()
	}
	ref, err := p.ws.Undo(changes)
	if err != nil {
		return err
	}
	p.say(run.Note, "Running the tests without %s, which will be put back from %s", list(changes), ref)
	// Any other error is not journalled, so no step may follow it.
	if err = do(); err != nil && !errors.Is(err, errAborted) {
		return err
	}
	_, failure := p.ws.Restore(git.Results(changes))
	return cmp.Or(failure, err)
}

// showRed runs the feature's tests without its code.
func (p *pipeline) showRed(claims []proof.Claim) (problem string, err error) {
	var t trial
	if err := p.without(p.codeChanges, func() (err error) {
		t, err = p.test("red", p.proof.files)
		return err
	}); err != nil {
		return "", err
	}
	if len(t.Touched) > 0 {
		return "These test files changed while they ran: " + proof.Sample(t.Touched) + ". Tests must not write to themselves or their fixtures.", nil
	}
	p.proof.digests = t.Digests
	judge := proof.Red
	if p.refinement != nil || len(p.proof.adopted) > 0 {
		judge = proof.RedOrAlreadyMet
	}
	claims, problems := judge(claims, p.proof.bar().Baseline, t.Report)
	if len(problems) > 0 {
		return strings.Join(problems, "\n"), nil
	}
	red := proof.CountRed(claims)
	if red == 0 && p.refinement == nil {
		answer, err := p.ask(run.Question{Kind: "no-red", Choices: []string{"retry", "accept", "abort"},
			Text: "None of the feature's tests fails before the code, so they cannot prove it. Perhaps it exists already.\nRetry sends them back to Nigel. If you accept them, the evidence will show nothing as proven."})
		if err != nil || answer.Text == "retry" {
			return "None of the tests fails without the feature. At least one must.", err
		}
	}
	p.proof.Claims, p.proof.isRed = claims, true
	p.run.Emit(run.Event{Kind: run.Tested, Tests: &run.Tally{Red: red, Green: len(claims) - red}, Text: fmt.Sprintf("Red: %d of %s without the code; the tests are now locked", red, count(len(claims), "test fails", "tests fail"))})
	return "", nil
}

// showGreen runs the whole suite with the code.
func (p *pipeline) showGreen() (problem string, err error) {
	report, v, err := p.proof.bar().Judge(func(only []string) (report testrun.Report, err error) {
		if problem == "" {
			report, problem, err = p.testUnderLock(only)
		}
		return report, err
	})
	if err != nil || problem != "" {
		return problem, err
	}
	p.proof.verdict = v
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
	return problem, nil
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
			return report, "Locked files were written to while the tests ran: " + proof.Sample(appendNew(t.Touched, workspace.Paths(t.changes)...)) + ". The code must not touch them.", nil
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
