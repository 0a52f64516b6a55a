package flow

import (
	"errors"
	"slices"

	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// inlineTestChanges names the changes to tests that sit among the code. They are in no
// file that Nigel may write, so Codey can declare them superseded, and the user decides.
func (p *pipeline) inlineTestChanges(changes []git.Change, d *delivery) (refused []string, err error) {
	type review struct {
		Files []string
		Patch string
	}
	candidates, _ := lists.Partition(changes, func(c git.Change) bool { return p.proof.suite.MayHoldTests(c.Path()) })
	if len(candidates) == 0 {
		return nil, nil
	}
	reasons := directives(d.prose, "SUPERSEDED")
	r, err := run.Step(p.run, "check-inline-tests", func() (r review, err error) {
		var altered []git.Change
		for _, c := range candidates {
			alters, err := p.altersInlineTests(c)
			if err != nil {
				return r, err
			}
			if alters {
				altered = append(altered, c)
			}
		}
		if r.Files = workspace.Paths(altered); len(altered) == 0 || len(reasons) == 0 {
			return r, nil
		}
		before, err := p.Repo.Graft(p.ws.Tree, git.Originals(altered))
		if err == nil {
			r.Patch, err = p.offerPatch(before, p.ws.Tree)
		}
		r.Patch = excerpt(r.Patch, 80)
		return r, err
	})
	if err != nil || r.Patch == "" {
		return r.Files, err
	}
	answer, err := p.askOnly(run.Question{Kind: "test-change", HasPatch: true, Choices: []string{"approve", "reject", "abort"},
		Text: "Codey has changed tests that sit among the code:\n\n" + r.Patch + "\n\nHe declares these superseded:\n" + bullets(reasons) + "\n"})
	if err != nil {
		return r.Files, err
	}
	if answer.Text != "approve" {
		d.problems = append(d.problems, "The user rejected your change to the inline tests. They stand as they were.")
		return r.Files, nil
	}
	p.proof.inlineChanged = lists.AppendNew(p.proof.inlineChanged, r.Files...)
	return nil, nil
}

// altersInlineTests spares the tests that Codey himself wrote in an earlier attempt. Call it inside a step.
func (p *pipeline) altersInlineTests(c git.Change) (bool, error) {
	locked := c.Old
	if p.ws.Owner(c.Path()) == "codey" && !slices.Contains(p.proof.inlineChanged, c.Path()) {
		locked = p.ws.Original(c.Path())
	}
	old, oldErr := p.Repo.Content(locked)
	now, newErr := p.Repo.Content(c.New)
	return testrun.AltersInlineTests(old, now), errors.Join(oldErr, newErr)
}
