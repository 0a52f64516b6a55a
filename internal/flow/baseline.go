package flow

import (
	"context"
	"slices"
	"time"

	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// slowSuite is how long a suite must take for it to be worth sparing the user a wait.
const slowSuite = 5 * time.Second

// An earlyRun is a baseline that goes on while the documents are written. It lives only as long as this process.
type earlyRun struct {
	tree   git.Tree
	cancel context.CancelFunc
	ended  chan struct{}
	trial  trial
	err    error
}

// startBaseline waits for a quick suite, so that a broken one is found before a model is paid, and lets a slow one go on.
func (p *pipeline) startBaseline() error {
	if p.setup.HasNoSuite || p.ws.HasClaims() || p.next() != p.alex {
		return p.takeBaseline()
	}
	isSlow, err := run.Step(p.run, "baseline-start", func() (bool, error) {
		suite, err := p.suiteToRun()
		if _, isKnown := recall(p.Repo, p.ws.Tree, suite); err != nil || isKnown {
			return false, err
		}
		p.working("running " + suite.Command)
		ctx, cancel := context.WithCancel(p.ctx)
		early := &earlyRun{tree: p.ws.Tree, cancel: cancel, ended: make(chan struct{})}
		go func(repo *git.Repo) {
			defer close(early.ended)
			early.trial, early.err = runSuite(ctx, repo, suite, early.tree, nil)
		}(p.Repo)
		p.early = early
		select {
		case <-early.ended:
			return false, nil
		case <-time.After(slowSuite):
			return true, nil
		}
	})
	if err != nil {
		return err
	}
	if !isSlow {
		return p.takeBaseline()
	}
	p.proof.isBaselineUnderWay = true
	p.say(run.Note, "The suite is slow, so its baseline is taken while the documents are written")
	return nil
}

func (p *pipeline) stopEarlyRun() {
	if early := p.early; early != nil {
		p.early = nil
		early.cancel()
		<-early.ended
	}
}

// baselineTrial takes the quickest way to the suite's results on the tree as it is. Call it inside a step.
func (p *pipeline) baselineTrial(suite testrun.Suite) (trial, error) {
	defer p.stopEarlyRun()
	if early := p.early; early != nil {
		if changes, err := p.Repo.Changes(early.tree, p.ws.Tree); err == nil && !slices.ContainsFunc(changes, func(c git.Change) bool { return bearsOnTests(c) && !p.ws.IsLitter(c.Path()) }) {
			<-early.ended
			return early.trial, early.err
		}
		p.stopEarlyRun()
	}
	if t, isKnown := recall(p.Repo, p.ws.Tree, suite); isKnown {
		p.say(run.Note, "The suite has passed on this same code lately, so that run is the baseline")
		return t, nil
	}
	return runSuite(p.ctx, p.Repo, suite, p.ws.Tree, nil)
}

func (p *pipeline) takeBaseline() error {
	if p.setup.HasNoSuite {
		if err := p.offerSuite(); err != nil {
			return err
		}
	}
	if p.proof.hasBaseline || p.proof.isUnproven {
		return nil
	}
	t, err := p.testWithout(p.testsAndCode, "baseline", nil)
	if err != nil {
		return err
	}
	p.proof.suite, p.proof.baseline, p.proof.hasBaseline, p.proof.isPinned = t.Suite, t.Report, true, true
	p.proof.suiteTime, p.proof.isBaselineUnderWay, p.proof.excused = t.Took, false, nil
	if failing := proof.AlreadyFailing(t.Report); len(failing) > 0 {
		p.say(run.Warning, "Already failing, and not held against this change: %s", proof.Sample(failing))
	}
	if t.Report.ExitOnly {
		p.say(run.Warning, "`%s` gives no result for each test, so only its exit code can be checked. For a full proof, have it write JUnit XML to $MURMUR8_JUNIT", t.Suite.Command)
		return nil
	}
	passing, _ := lists.Partition(t.Report.Tests, func(test testrun.Test) bool { return test.Status == testrun.Passed })
	if len(passing) == 0 && t.Report.ExitCode != 0 && t.Report.Output != "" {
		p.say(run.Warning, "No test passes yet. If the project needs installing or building first, abort and do that. The runner says:\n%s", excerpt(t.Report.Output, 12))
	}
	p.say(run.Tested, "Baseline: %s", count(len(passing), "test passes", "tests pass"))
	return nil
}

// excuse reruns apparent regressions on the base, and reports whether any of them fails there too.
func (p *pipeline) excuse(broken []testrun.Test) (bool, error) {
	var files, excused []string
	for _, test := range broken {
		files = lists.AppendNew(files, test.File)
	}
	if slices.Contains(files, "") {
		files = nil
	}
	t, err := p.testWithout(p.testsAndCode, "rerun-on-base", files)
	if p.proof.baseline, excused = proof.Excuse(p.proof.baseline, t.Report, broken); len(excused) > 0 {
		p.proof.excused = append(p.proof.excused, excused...)
		p.say(run.Warning, "These now fail without the change too, so they are not held against it: %s", proof.Sample(excused))
	}
	if err == nil && len(excused) > 0 {
		err = p.rebuild()
	}
	return len(excused) > 0, err
}
