package flow

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// A trial is one run of the tests.
type trial struct {
	Suite   testrun.Suite
	Report  testrun.Report
	Took    time.Duration
	Digests map[string]string
	Touched []string // the feature's test files that were written to during the run
	changes []git.Change
}

// test runs the given test files, or all, and notes what the run itself changed.
func (p *pipeline) test(step string, only []string) (trial, error) {
	t, err := run.Step(p.run, step, func() (t trial, err error) {
		if t.Suite, err = p.suiteToRun(); err != nil {
			return t, err
		}
		times := map[string]time.Time{}
		digests := map[string]string{}
		for _, file := range p.proof.files {
			text, _ := p.read(file)
			times[file], digests[file] = workspace.ChangedAt(p.Repo.Abs(file)), proof.Digest([]byte(text))
		}
		p.working("running " + t.Suite.Command)
		if step == "baseline" {
			t, err = p.baselineTrial(t.Suite)
		} else {
			t, err = runSuite(p.ctx, p.Repo, t.Suite, p.ws.Tree, only)
		}
		t.Digests = digests
		t.Touched, _ = lists.Partition(p.proof.files, func(file string) bool { return !workspace.ChangedAt(p.Repo.Abs(file)).Equal(times[file]) })
		return t, err
	})
	if err == nil {
		t.changes, err = p.sweep()
	}
	return t, err
}

// suiteToRun is pinned once it has worked. Until then the user can correct it and resume. Call it inside a step.
func (p *pipeline) suiteToRun() (suite testrun.Suite, err error) {
	if suite = p.proof.suite; !p.proof.isPinned {
		suite, err = testrun.Resolve(p.Repo.Root, p.Config.Stack)
	}
	suite.Timeout = cmp.Or(p.Config.Stack.TestTimeout, suite.Timeout)
	return suite, cmp.Or(p.checkpoint(), err)
}

// runSuite runs the tests in the checkout, which holds tree.
func runSuite(ctx context.Context, repo *git.Repo, suite testrun.Suite, tree git.Tree, only []string) (trial, error) {
	start := time.Now()
	report, err := suite.Run(ctx, repo.Root, only)
	t := trial{Suite: suite, Report: report, Took: time.Since(start)}
	if err == nil && only == nil {
		remember(repo, tree, t)
	}
	return t, err
}

// working tells the view what the current persona waits for.
func (p *pipeline) working(text string) {
	activity := run.Event{Kind: run.Activity, Text: p.run.Secrets.Mask(text)}
	if p.current != nil {
		activity.Persona = title(p.current.persona)
	}
	p.run.Emit(activity)
}

// sweep returns what one of the project's tools has just changed, less the litter that it left.
func (p *pipeline) sweep() ([]git.Change, error) {
	changes, err := p.ws.Observe("look", nil)
	return p.withoutLitter(changes), err
}

func (p *pipeline) withoutLitter(changes []git.Change) []git.Change {
	return slices.DeleteFunc(changes, func(c git.Change) bool {
		name := c.Path()
		isLitter := !c.Old.Exists() && !p.isDocument(name) && !p.configures(name) && path.Ext(name) != ".snap"
		if isLitter {
			p.ws.Litter(name)
		}
		return isLitter
	})
}

func (p *pipeline) testsAndCode() ([]git.Change, error) {
	work, err := p.ws.Work("nigel", "codey")
	return slices.DeleteFunc(work, func(c git.Change) bool { return p.isDocument(c.Path()) }), err
}

// testWithout runs tests while some of the run's own work is out of the tree.
func (p *pipeline) testWithout(work func() ([]git.Change, error), step string, only []string) (t trial, err error) {
	err = p.without(work, func() (err error) {
		if err = p.rebuild(); err == nil {
			t, err = p.test(step, only)
		}
		return err
	})
	return t, err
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
