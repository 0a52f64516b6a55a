package flow

import (
	"slices"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// Specify names the flow that only writes a feature's spec, ahead of a batch.
const Specify = "specify"

// ReworkMode marks the history entry of a rework.
const ReworkMode = "rework"

// What a run without a question or task can be waiting for.
const (
	ForLimit = "limit" // a usage limit, a login or a budget
	ForTurn  = "turn"
)

// Trailers tie a commit to its feature and its run.
const (
	FeatureTrailer = "Murmur8-Feature"
	runTrailer     = "Murmur8-Run"
)

// A Batch is what runs that work side by side must agree on.
type Batch interface {
	// Allowance returns what the batch may still spend (0 is no limit), or why no call may start.
	Allowance() (usd float64, refusal string)
	// Turn returns the base branch if Codey may now change these files, or else whom he waits for.
	Turn(slug string, files []string) (base git.Head, waitsFor string, err error)
}

// Rework has a run mend a finished feature that no longer fits the base branch.
// The checkout holds the feature, uncommitted, on top of that branch.
type Rework struct {
	Problem string   `json:"problem"`
	Files   []string `json:"files"`
}

func (p *pipeline) specify() error {
	if err := p.open(); err != nil {
		return err
	}
	p.alex, p.cass, p.nigel, p.codey = p.alexStage(), p.cassStage(), p.nigelStage(), p.codeyStage()
	p.link()
	p.alex.pause, p.ledger.summary = "", "the spec is written"
	for p.alex.state != done {
		if err := p.advance(p.alex); err != errAgain { //nolint:errorlint // it is never wrapped
			return err
		}
	}
	return nil
}

// takeTurn waits until no other feature is changing the plan's files, then builds on what has landed in them.
func (p *pipeline) takeTurn() error {
	type turn struct {
		Base     git.Head
		Overlaps bool
	}
	t, err := run.Step(p.run, "turn", func() (t turn, err error) {
		if err := p.checkpoint(); err != nil {
			return t, err
		}
		var waitsFor string
		if t.Base, waitsFor, err = p.Batch.Turn(p.feature.Slug, p.plan); waitsFor != "" {
			return t, waiting{"Its plan shares files with " + waitsFor + ", which goes first", ForTurn}
		} else if err != nil {
			return t, err
		}
		landed, err := p.Repo.Changes(p.ws.Head.Tree, t.Base.Tree)
		paths := workspace.Paths(landed)
		// Where the two have both changed a file already, it is for the merge queue to combine them.
		t.Overlaps = slices.ContainsFunc(paths, func(name string) bool { return slices.Contains(p.plan, name) }) &&
			!slices.ContainsFunc(paths, func(name string) bool { return p.ws.Owner(name) != "" })
		return t, err
	})
	if err != nil || !t.Overlaps {
		return err
	}
	if err := p.ws.Advance(t.Base); err != nil {
		return err
	}
	p.edited = nil
	p.say(run.Note, "Building on %s, where files of the plan have changed", t.Base.Commit.Short())
	p.recheckFrom(p.nigel)
	return nil
}

// takeUpRework makes the feature's files the run's own, and starts Codey on the problem.
func (p *pipeline) takeUpRework() error {
	changes, err := run.Step(p.run, "rework", func() ([]git.Change, error) { return p.Repo.Changes(p.ws.Base.Tree, p.ws.Tree) })
	for _, c := range changes {
		switch name := c.Path(); {
		case !slices.Contains(p.opts.Rework.Files, name):
		case p.isDocument(name):
			p.ws.Claim("alex", []git.Change{c})
		case p.isTest(name):
			if p.ws.Claim("nigel", []git.Change{c}); c.Old.Exists() {
				p.proof.carried = append(p.proof.carried, name)
			}
		default:
			p.ws.Claim("codey", []git.Change{c})
		}
	}
	p.leftovers, p.codey.problem = nil, p.opts.Rework.Problem
	return err
}

// withoutBacklogRow is a commit's tree less the feature's row. In a batch the
// merge queue takes it out instead, so that neighbouring rows never conflict.
func (p *pipeline) withoutBacklogRow(tree git.Tree) (git.Tree, error) {
	if p.Home != p.Repo.Root {
		return tree, nil
	}
	return p.Repo.Rewrite(tree, blueprint.Backlog, func(content []byte) []byte { return blueprint.WithoutBacklogRow(content, p.feature.Slug) })
}
