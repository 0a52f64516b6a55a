package flow

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

type codeFacts struct {
	Problems  []string
	Plan      []string
	Code      []git.Entry
	Tampering []string
	Binaries  []string // programs that a build left behind
}

func (p *pipeline) codeyStage() *stage {
	s := &stage{persona: "codey", names: []string{"codey-plan", "codey-implement"}, activity: "writing the code", edits: true}
	s.lane = func(path string) bool {
		return path == p.feature.Plan() || !p.isLocked(path) && !isScaffold(path) && !git.Outside(path)
	}
	s.task = p.codeyTask
	var disputes []string
	s.accept = func(d delivery) (string, error) {
		disputes = directives(d.prose, "DISPUTE")
		return "", nil
	}
	s.check = func() (summary, problem string, err error) {
		summary, problem, err = p.checkCode()
		if raised := disputes; err == nil && problem != "" && len(raised) > 0 && !p.proof.isUnproven {
			disputes = nil
			problem, err = p.settleDispute(excerpt(strings.Join(raised, "\n"), 20), problem)
		}
		return summary, problem, err
	}
	return s
}

// splitPlanning gives the plan a call of its own, so that the run can pause or wait its turn after it.
func (p *pipeline) splitPlanning() *stage {
	s := &stage{persona: "codey", names: []string{"codey-plan"}, activity: "writing the plan", pause: "codey-plan", reviews: p.nigel, task: p.codeyTask}
	s.lane = func(path string) bool { return path == p.feature.Plan() }
	s.check = func() (summary, problem string, err error) {
		facts, err := run.Step(p.run, "check-plan", func() (codeFacts, error) { return p.readPlan(), nil })
		p.plan = facts.Plan
		return "a plan for " + count(len(p.plan), "file", "files"), strings.Join(facts.Problems, "\n"), err
	}
	if p.opts.TakesTurns {
		s.then = p.takeTurn
	}
	p.codey.names, p.codey.reviews = []string{"codey-implement"}, nil
	return s
}

func (p *pipeline) codeyTask(t *prompt.Task) {
	t.Required = slices.Concat([]string{p.feature.Spec()}, p.storyFiles(), []string{p.feature.TestSpec(), p.feature.Handoff("nigel")})
	t.Wanted, t.Code = slices.Concat(p.proof.files, p.namedCode(t.Files)), code(t.Files)
	t.TestCommand, t.Commands = p.proof.suite.Command, p.commands()
	t.HasInlineTests = slices.ContainsFunc(t.Files, p.proof.suite.MayHoldTests)
}

func (p *pipeline) readPlan() (facts codeFacts) {
	if p.run.Flow != Implement { // only a new feature has a plan
		return facts
	}
	facts.Plan = shapeOf(p, &facts.Problems, p.feature.Plan(), blueprint.ParsePlan).Files
	return facts
}

func (p *pipeline) checkCode() (summary, problem string, err error) {
	facts, err := run.Step(p.run, "check-code", p.readCode)
	if p.plan, p.scrutiny.code = facts.Plan, facts.Code; err != nil || len(facts.Problems) > 0 {
		return "", strings.Join(facts.Problems, "\n"), err
	}
	for _, name := range facts.Binaries {
		p.ws.Disown(name)
		p.ws.Litter(name)
		p.say(run.Note, "%s is a built program that the plan does not mention, so it will not be committed", name)
	}
	if problem, err := p.judgeTampering(facts.Tampering); err != nil || problem != "" {
		return "", problem, err
	}
	if summary = count(len(facts.Code), "file", "files"); p.proof.isUnproven {
		return summary + ", unproven", "", p.reviewCode()
	}
	// The checks come first, as a build may change what is tested.
	complaints, err := p.runChecks()
	if err == nil {
		problem, err = p.showGreen()
	}
	if problem = cmp.Or(problem, complaints); err != nil || problem != "" {
		return "", problem, err
	}
	if err = p.checkStrength(); err == nil {
		err = p.reviewCode()
	}
	return summary + ", " + count(p.proof.verdict.Passing(), "test", "tests") + " green", "", err
}

func (p *pipeline) readCode() (codeFacts, error) {
	facts := p.readPlan()
	work, err := p.codeChanges()
	if err != nil {
		return facts, err
	}
	if facts.Code = git.Results(work); len(work) == 0 && (proof.CountRed(p.proof.Claims) > 0 || p.proof.isUnproven) && !p.proof.hasUsersCode {
		facts.Problems = append(facts.Problems, "The code is missing: no file has changed since the tests were red.")
	}
	for _, c := range work {
		name := c.Path()
		after, _ := p.read(name)
		switch _, unreachable := p.ws.Resolve(name); {
		case !c.New.Exists() || path.Ext(name) == ".md" && !strings.Contains(after, "<<<<<<< base branch"):
			continue
		case !c.New.IsRegular() && unreachable != nil && !errors.Is(unreachable, workspace.ErrFolder):
			facts.Problems = append(facts.Problems, name+" is a link that would not work in another checkout: "+unreachable.Error()+".")
			continue
		case strings.ContainsRune(after, 0) && !testrun.IsSource(name):
			if !c.Old.Exists() && c.New.Mode == "100755" && !slices.Contains(facts.Plan, name) {
				facts.Binaries = append(facts.Binaries, name)
			}
			continue
		}
		before, err := p.Repo.Content(c.Old)
		if err != nil {
			return facts, err
		}
		if marker := "\n<<<<<<< "; strings.Count("\n"+after, marker) > strings.Count("\n"+string(before), marker) {
			facts.Problems = append(facts.Problems, name+" still has conflict markers.")
		}
		for _, finding := range proof.Tampering(string(before), after) {
			facts.Tampering = lists.AppendNew(facts.Tampering, c.Path()+" "+finding)
		}
	}
	return facts, nil
}

// codeChanges is Codey's work less his plan. Call it inside a step.
func (p *pipeline) codeChanges() ([]git.Change, error) {
	work, err := p.ws.Work("codey")
	return slices.DeleteFunc(work, func(c git.Change) bool { return c.Path() == p.feature.Plan() }), err
}

// judgeTampering sends suspect code back once. If it stays, it may have a
// reason, and only the user can accept that.
func (p *pipeline) judgeTampering(findings []string) (problem string, err error) {
	findings = slices.DeleteFunc(findings, func(f string) bool { return slices.Contains(p.proof.accepted, f) })
	if len(findings) == 0 {
		return "", nil
	}
	text := bullets(findings)
	problem = "The code reaches into the test run, which could fake a result:\n" + text + "\nRemove this, unless the spec itself requires it."
	if !p.proof.wasWarned {
		p.proof.wasWarned = true
		return problem, nil
	}
	answer, err := p.ask(run.Question{Kind: "tampering", Choices: []string{"reject", "accept", "abort"},
		Text: "Codey's code reaches into the test run, which could fake a result:\n" + text + "\nAccept it only if the feature needs this. The evidence will say so."})
	if err != nil || answer.Text == "reject" {
		return problem, err
	}
	p.proof.accepted = append(p.proof.accepted, findings...)
	return "", errAgain
}

// settleDispute has Nigel answer Codey. It returns what Codey is told if the tests stand.
func (p *pipeline) settleDispute(dispute, failure string) (problem string, err error) {
	p.say(run.Note, "Codey disputes a test: %s", dispute)
	p.proof.dispute = dispute
	judge := &stage{persona: "nigel", names: []string{"nigel-tests"}, template: "dispute", activity: "answering the dispute", task: p.nigel.task, attempts: p.nigel.attempts}
	judge.lane = func(path string) bool { return p.nigel.lane(path) && (p.isTest(path) || p.isDocument(path)) }
	d, err := p.consult(judge)
	rejection := ""
	if err == nil && len(d.problems) > 0 {
		rejection, err = "Nigel could not answer it: "+strings.Join(d.problems, " "), p.discard(judge)
	} else if err == nil {
		p.enter(judge) // so that an abort takes his change back
		rejection, err = p.approveTestChanges(judge, d)
	}
	if err != nil {
		return "", err
	}
	p.nigel.attempts = judge.attempts
	p.leave("success")
	p.enter(p.codey)
	if len(d.changes) > 0 && rejection == "" {
		p.recheckFrom(p.nigel)
		return "", errAgain
	}
	p.proof.dispute = ""
	p.tell(judge, run.Finished, "the test stands")
	return "Your dispute was not upheld. " + excerpt(cmp.Or(rejection, "Nigel says: "+strings.TrimSpace(d.prose)), 30) + "\n\n" + failure, nil
}
