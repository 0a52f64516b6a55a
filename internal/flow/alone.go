package flow

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/scratch"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// proveAlone runs the tests on just what will be committed, if the
// tree holds anything else that they could have leant on.
func (p *pipeline) proveAlone(parcel workspace.Parcel) (limits []string, err error) {
	left := slices.DeleteFunc(slices.Clone(parcel.Left), func(name string) bool {
		return isScaffold(name) || path.Ext(name) == ".md" || path.Base(name) == ".gitignore"
	})
	type result struct{ LeansOn, Problems []string }
	r, err := run.Step(p.run, "alone", func() (r result, err error) {
		written, untouched, err := p.ws.Unseen(testrun.IsSource)
		if r.LeansOn = slices.Concat(left, written); err != nil || len(r.LeansOn) == 0 {
			return r, err
		}
		if err := p.checkpoint(); err != nil {
			return r, err
		}
		p.say(run.Activity, "testing the commit by itself")
		r.Problems, err = p.failuresAlone(parcel, untouched)
		return r, cmp.Or(err, p.checkpoint())
	})
	if err != nil || len(r.Problems) == 0 {
		return nil, err
	}
	files := proof.Sample(r.LeansOn)
	text := fmt.Sprintf("The tests pass here, but not on the commit by itself. It would lack these uncommitted or ignored files: %s.\n%s", files, strings.Join(r.Problems, "\n"))
	answer, err := p.ask(run.Question{Kind: "alone", Choices: []string{"recheck", "retry", "accept", "abort"},
		Text: text + "\nCommit what is yours and recheck, or retry to send this back to Codey. If you accept it, the evidence will say so."})
	switch {
	case err != nil:
		return nil, err
	case answer.Text == "accept":
		return []string{"The tests pass only with files that are not in this commit, as the user accepted: " + files + "."}, nil
	case answer.Text == "retry":
		p.reopen(p.codey, text+"\nThe feature must not depend on them.")
	}
	return nil, errAgain
}

func (p *pipeline) failuresAlone(parcel workspace.Parcel, borrowed []string) (problems []string, err error) {
	test := func(tree git.Tree) (report testrun.Report, err error) {
		c, err := scratch.Linked(p.Repo, tree, borrowed)
		if err != nil {
			return report, err
		}
		defer c.Close()
		if report, err = c.Run(p.ctx, p.proof.suite, nil); err != nil {
			problems = append(problems, err.Error())
		}
		return report, nil
	}
	bar := p.proof.bar()
	report, err := test(parcel.Tree)
	if err != nil || len(problems)+len(bar.Green(report, nil).Problems) == 0 {
		return problems, err
	}
	// Some tests never pass in a copy, or need the user's own files. Those fail on the base too.
	base, err := test(parcel.Tip.Tree)
	proofOnBase := p.proof
	proofOnBase.baseline = base
	return append(problems, proofOnBase.bar().Green(report, nil).Problems...), err
}
