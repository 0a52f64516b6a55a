package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/strength"
	"murmur8/internal/testrun"
)

// scrutiny is what has been asked of the code beyond green.
type scrutiny struct {
	oldChecks      []testrun.CheckResult // nil until a failure makes them matter
	strength       strength.Result
	wasSentBack    bool     // for tests that notice nothing
	accepted       git.Tree // the tests that the user let pass although they notice nothing
	review         []string
	hadFindings    bool
	code, reviewed []git.Entry // Codey's files as last checked, and as the reviewer saw them
}

// checks runs the project's linter, type checker and build, whose output the tests may read.
func (p *pipeline) checks() ([]testrun.CheckResult, error) {
	if len(p.proof.suite.Checks) == 0 {
		return nil, nil
	}
	results, err := run.Step(p.run, "checks", func() ([]testrun.CheckResult, error) {
		p.working("running " + strings.Join(p.proof.suite.Checks, ", "))
		results, err := p.proof.suite.Check(p.ctx, p.Repo.Root)
		return results, cmp.Or(p.checkpoint(), err)
	})
	if err != nil {
		return nil, err
	}
	changes, err := p.sweep()
	if err == nil {
		_, err = p.enforceLock(p.codey, changes, &delivery{})
	}
	return results, err
}

// rebuild follows the taking out or putting back of Codey's code, so that no test reads a build of the other version.
func (p *pipeline) rebuild() (err error) {
	if len(p.ws.Claimed("codey")) > 0 {
		_, err = p.checks()
	}
	return err
}

// runChecks finds a problem only in new complaints.
func (p *pipeline) runChecks() (problem string, err error) {
	after, err := p.checks()
	if err != nil || len(testrun.NewFaults(p.scrutiny.oldChecks, after)) == 0 {
		return "", err
	}
	if p.scrutiny.oldChecks == nil {
		if err = p.without(p.testsAndCode, func() (err error) {
			p.scrutiny.oldChecks, err = p.checks()
			return err
		}); err == nil {
			err = p.rebuild()
		}
		if err != nil {
			return "", err
		}
	}
	if faults := testrun.NewFaults(p.scrutiny.oldChecks, after); len(faults) > 0 {
		problem = "The project's own checks have new complaints. If one is about a locked test, dispute that test.\n" + strings.Join(faults, "\n")
	}
	return problem, nil
}

// checkStrength breaks the new code until each test has been seen to fail on it.
func (p *pipeline) checkStrength() error {
	unseen := strength.Unseen(p.proof.suite, p.proof.verdict.Claims, p.proof.red)
	if p.bug != nil {
		unseen = strength.NotCrashing(unseen, p.proof.red)
	}
	if p.scrutiny.strength = (strength.Result{}); len(unseen) == 0 || !p.setup.ChecksStrength {
		return nil
	}
	result, err := run.Step(p.run, "strength", func() (strength.Result, error) {
		work, err := p.codeChanges()
		if err := cmp.Or(p.checkpoint(), err); err != nil {
			return strength.Result{}, err
		}
		before, err := p.Repo.Graft(p.ws.Tree, git.Originals(work))
		if err != nil {
			return strength.Result{}, err
		}
		p.working("breaking the code, to see that the tests notice")
		return strength.Check(p.ctx, strength.Job{
			Repo: p.Repo, Suite: p.proof.suite, Before: before, After: p.ws.Tree, TestFiles: p.proof.files, Unseen: unseen, Limit: p.Config.Stack.StrengthTimeout})
	})
	if err != nil {
		return err
	}
	p.scrutiny.strength = result
	for i, claim := range p.proof.verdict.Claims {
		p.proof.verdict.Claims[i].IsSeenFailing = slices.Contains(result.Seen, claim.ID)
	}
	if weakness := result.Weakness(); weakness != "" {
		p.say(run.Warning, "%s", weakness)
	} else {
		p.say(run.Note, "Strength: %s", p.describeStrength())
	}
	if !result.IsBlind() || p.scrutiny.accepted == p.ws.Tree {
		return nil
	}
	return p.settleBlindTests(result)
}

// settleBlindTests goes back to Nigel once, and after that to the user.
func (p *pipeline) settleBlindTests(result strength.Result) error {
	problem := fmt.Sprintf("The tests still passed when the code was broken in %s, so they check nothing: %s.", count(result.Counted, "way", "ways"), proof.Sample(result.NeverSeen))
	if p.scrutiny.wasSentBack {
		answer, err := p.ask(run.Question{Kind: "strength", Choices: []string{"retry", "accept", "abort"},
			Text: problem + "\nRetry sends them back to Nigel again. If you accept them, the evidence will say that they prove nothing."})
		if err != nil || answer.Text == "accept" {
			p.scrutiny.accepted = p.ws.Tree
			return err
		}
	}
	p.scrutiny.wasSentBack = true
	p.tell(p.nigel, run.Retried, problem)
	p.nigel.state, p.nigel.problem = todo, problem+"\nCodey has written the code by now. Have each test assert the exact result that is required, without regard to what his code does."
	return errAgain
}

func (p *pipeline) describeStrength() string {
	r := p.scrutiny.strength
	if r.Tried == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s not yet seen failing caught code that was broken on purpose, in %s", len(r.Seen),
		count(len(r.Seen)+len(r.NeverSeen), "test", "tests"), count(r.Tried, "run", "runs"))
}

// reviewCode has the diff read once, in a fresh context, and sends the findings back to Codey.
func (p *pipeline) reviewCode() error {
	if !p.opts.Review || p.scrutiny.review != nil || p.codey.state != checking {
		return nil
	}
	patch, err := run.Step(p.run, "code-diff", func() (string, error) {
		work, err := p.codeChanges()
		before, graftErr := p.Repo.Graft(p.ws.Tree, git.Originals(work))
		if err := cmp.Or(err, graftErr); err != nil {
			return "", err
		}
		patch, err := p.Repo.Patch(before, p.ws.Tree)
		return excerpt(patch, 4000), err
	})
	if err != nil {
		return err
	}
	reviewer := &stage{persona: "reviewer", names: []string{"review"}, template: "audit", activity: "reading the diff", lane: func(string) bool { return false }}
	reviewer.task = func(t *prompt.Task) {
		t.Required, t.Wanted, t.Diff, t.Request = append([]string{p.feature.Spec()}, p.storyFiles()...), p.proof.files, patch, p.opts.Request
	}
	d, err := p.consult(reviewer)
	if err != nil {
		return err
	}
	findings := directives(d.prose, "FINDING")
	p.scrutiny.reviewed = p.scrutiny.code
	switch faults := slices.DeleteFunc(slices.Clone(findings), isNone); {
	case len(findings) == 0:
		p.scrutiny.review = []string{"The reviewer gave no verdict."}
		p.say(run.Warning, "The reviewer gave no verdict. %s", strings.Join(d.problems, " "))
	case len(faults) == 0:
		p.scrutiny.review = []string{"No findings."}
		p.tell(reviewer, run.Finished, "no findings")
	default:
		p.scrutiny.review, p.scrutiny.hadFindings = faults, true
		p.tell(reviewer, run.Finished, count(len(faults), "finding", "findings")+", sent back to Codey:\n"+bullets(faults))
		p.codey.state, p.codey.problem = todo, "The tests pass, but a reviewer of your diff found this. Put right what is really wrong, and nothing else.\n"+bullets(faults)
		return errAgain
	}
	return nil
}

func (p *pipeline) describeReview() []string {
	s := p.scrutiny
	switch isSame := slices.Equal(s.reviewed, s.code); {
	case s.review == nil, isSame && !s.hadFindings:
		return s.review
	case !s.hadFindings:
		return append(slices.Clone(s.review), "The code changed after that, and was not reviewed again.")
	case isSame:
		return append(slices.Clone(s.review), "These went back to Codey once, and he changed nothing.")
	}
	return append(slices.Clone(s.review), "These went back to Codey once. He changed the code, which was not reviewed again.")
}
