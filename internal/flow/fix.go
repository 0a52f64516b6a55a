package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// Fix names the short flow: Nigel reproduces a problem, and Codey fixes it under the lock.
const Fix = "fix"

// errNotReproduced ends a fix for good, with nothing changed.
var errNotReproduced = errors.New("the problem could not be reproduced")

// A bugReport is what Nigel has said of a problem.
type bugReport struct {
	subject string   // of the commit
	cause   string   // his pointer for Codey
	failing []string // tests that show it, and were failing already
	isStuck string   // why he cannot reproduce it
	misses  int      // attempts in which no test failed
}

func (p *pipeline) fix() error {
	if err := p.open(); err != nil {
		return err
	}
	p.bug = &bugReport{subject: p.asSubject(p.opts.Request)}
	p.alex, p.cass, p.nigel, p.codey = p.alexStage(), p.cassStage(), p.reproducingNigel(), p.fixingCodey()
	p.alex.isSkipped, p.cass.isSkipped, p.stages = true, true, []*stage{p.nigel, p.codey}
	p.tell(p.alex, run.Skipped, "a fix needs no spec")
	p.tell(p.cass, run.Skipped, "a fix needs no stories")
	return p.drive()
}

func (p *pipeline) reproducingNigel() *stage {
	s, bug := p.nigelStage(), p.bug
	s.names, s.template, s.activity, s.reads = []string{"nigel-tests"}, "fix-nigel", "reproducing the problem", nil
	s.lane = func(path string) bool { return p.isTest(path) || testrun.IsManifest(path) }
	s.task = func(t *prompt.Task) {
		t.Request, t.Dispute, t.Naming, t.Failures = p.opts.Request, p.proof.dispute, p.proof.suite.Naming(), proof.Sample(proof.AlreadyFailing(p.proof.baseline))
		t.Wanted, t.Code = slices.Concat(p.proof.files, mentioned(p.opts.Request, t.Files)), code(t.Files)
	}
	accept := s.accept
	s.accept = func(d delivery) (string, error) {
		bug.subject = cmp.Or(p.asSubject(cmp.Or(directives(d.prose, "SUMMARY")...)), bug.subject)
		bug.cause = cmp.Or(append(directives(d.prose, "CAUSE"), bug.cause)...)
		bug.failing = append(bug.failing, slices.DeleteFunc(directives(d.prose, "FAILING"), isNone)...)
		bug.isStuck = cmp.Or(slices.DeleteFunc(directives(d.prose, "UNREPRODUCIBLE"), isNone)...)
		return accept(d)
	}
	s.check = func() (summary, problem string, err error) {
		problem, err = p.reproduce()
		return "reproduced by " + count(len(p.proof.Claims), "test", "tests"), problem, err
	}
	return s
}

func (p *pipeline) reproduce() (problem string, err error) {
	bug := p.bug
	if bug.isStuck != "" {
		return "", fmt.Errorf("%w. Nigel says: %s", errNotReproduced, excerpt(bug.isStuck, 20))
	}
	if p.proof.files, err = run.Step(p.run, "check-coverage", func() ([]string, error) {
		var c coverage
		p.testSources(&c)
		return c.Files, nil
	}); err != nil {
		return "", err
	}
	// A fixture, a helper or a named test may belong to any part of the suite.
	only := p.proof.files
	if len(bug.failing) > 0 || len(only) == 0 || slices.ContainsFunc(only, func(file string) bool { return !testrun.IsSource(file) }) {
		only = nil
	}
	var claims []proof.Claim
	for {
		if problem, err = p.testWithoutCode(only); err != nil || problem != "" {
			return problem, err
		}
		var problems []string
		if claims, problems = proof.Reproductions(p.proof.files, slices.Concat(bug.failing, p.proof.adopted), p.proof.baseline, p.proof.red); len(problems) > 0 {
			return strings.Join(problems, "\n"), nil
		}
		if len(claims) > 0 || only == nil || len(p.proof.red.Tests) > 0 {
			break
		}
		only = nil
	}
	if len(claims) == 0 {
		if bug.misses++; bug.misses > 1 {
			return "", fmt.Errorf("%w: in two attempts, Nigel wrote no test that fails on today's code", errNotReproduced)
		}
		return "No test of yours fails on today's code, so the problem has not been reproduced. One that failed before you came counts only if a line `FAILING:` names it.", nil
	}
	p.lock(claims)
	return "", nil
}

// undoAttempt leaves the project as a fix found it.
func (p *pipeline) undoAttempt() error {
	work, err := run.Step(p.run, "work", func() ([]git.Change, error) { return p.ws.Work("nigel", "codey", projectOwner) })
	if err != nil {
		return err
	}
	return p.setAside(p.nigel, work, "the attempt to reproduce it")
}

func (p *pipeline) fixingCodey() *stage {
	s := p.codeyStage()
	s.names, s.template, s.activity = []string{"codey-implement"}, "fix-codey", "fixing the code"
	s.task = func(t *prompt.Task) {
		p.codeyTask(t)
		t.Request, t.Cause, t.Failures = p.opts.Request, p.bug.cause, excerpt(p.proof.red.Output, 60)
		t.Wanted = slices.Concat(p.proof.files, mentioned(p.bug.cause+"\n"+p.opts.Request+"\n"+p.proof.red.Output, t.Files), t.Wanted)
	}
	return s
}

// mapping has the problem stand where a feature has its criteria.
func (b *bugReport) mapping(claims []proof.Claim) []blueprint.Mapping {
	m := blueprint.Mapping{Criterion: blueprint.Criterion{ID: "fix", Title: b.subject}}
	for _, claim := range claims {
		m.Tests = append(m.Tests, blueprint.Row{TestID: claim.ID})
	}
	return []blueprint.Mapping{m}
}
