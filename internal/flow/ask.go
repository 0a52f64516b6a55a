package flow

import (
	"fmt"
	"slices"

	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// ask puts a question to the user, and takes up what they edited meanwhile.
// The answer "abort" comes back as errAborted.
func (p *pipeline) ask(q run.Question) (run.Answer, error) {
	answer, err := p.askOnly(q)
	if err == nil && answer.Channel != run.ByFlag {
		err = p.catchUp()
	}
	return answer, err
}

func (p *pipeline) askOnly(q run.Question) (run.Answer, error) {
	answer, err := p.run.Ask(p.ctx, q, p.opts.Yes)
	if err == nil && (answer.Text == "abort" || answer.Text == "/abort") {
		err = errAborted
	}
	return answer, err
}

// catchUp looks at the checkout again, once it shows the branch where the run began.
func (p *pipeline) catchUp() error {
	for {
		away, err := p.ws.Away()
		if err != nil {
			return err
		}
		if away == "" {
			break
		}
		if _, err := p.askOnly(run.Question{Kind: "branch", Choices: []string{"continue", "abort"}, Text: fmt.Sprintf(
			"This run began on %s and will land there, but %s is checked out. Switch back to %[1]s, then continue.", p.ws.Base.Branch(), away)}); err != nil {
			return err
		}
	}
	_, err := p.ws.Apply("look", nil, nil)
	p.announceEdits()
	return err
}

// takeUp reopens whatever depended on a file that the user has edited.
func (p *pipeline) takeUp(path string) {
	p.edited = append(p.edited, path)
	isOwnTest := slices.Contains(p.proof.files, path)
	isOthers := !isOwnTest && !p.isDocument(path) && p.ws.Owner(path) == ""
	if isOwnTest && p.proof.isRed {
		p.proof.userEdited = lists.AppendNew(p.proof.userEdited, path)
	}
	if isOthers && (testrun.IsSource(path) || p.isTest(path) || p.steers(path)) {
		p.proof.hasBaseline, p.proof.hasUsersCode = false, p.proof.isRed
	}
	for _, s := range p.stages {
		// No rollback or abort may take the edit back with the stage's own work.
		s.unfinished = slices.DeleteFunc(s.unfinished, func(c git.Change) bool { return c.Path() == path })
		switch {
		case s.state == todo || s.isSkipped:
		case s.reads != nil && s.reads(path):
			p.reopen(s, "The user has edited "+path+". Bring your work into line with it.")
		case s.lane(path) && !isOthers, s == p.codey && isOthers && !isScaffold(path):
			p.recheckFrom(s)
		}
	}
}

// recheckFrom has a stage checked again, and with it all that follow.
func (p *pipeline) recheckFrom(s *stage) {
	for _, later := range p.stages[slices.Index(p.stages, s):] {
		later.state = min(later.state, recheck)
	}
}

func (p *pipeline) announceEdits() {
	if len(p.edited) > 0 {
		slices.Sort(p.edited)
		p.say(run.Note, "Taking up your edits: %s", proof.Sample(slices.Compact(p.edited)))
		p.edited = nil
	}
}

// isStale reports whether a stage before s has been reopened. A nil s stands for the commit.
func (p *pipeline) isStale(s *stage) bool {
	next := p.next()
	return next != nil && (s == nil || slices.Index(p.stages, next) < slices.Index(p.stages, s))
}
