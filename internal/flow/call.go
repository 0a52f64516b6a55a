package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/run"
)

// A delivery is what one call left in its lane, and what was wrong with the rest.
type delivery struct {
	changes   []git.Change
	delivered []string // the files of the reply that were written
	held      []agent.File
	prose     string
	problems  []string
	before    git.Tree
}

// An outcome is how an agent's process ended.
type outcome struct {
	agent.Reply
	Failure     *agent.Failure `json:",omitempty"`
	TimedOut    string         `json:",omitempty"` // after how long
	Interrupted bool           `json:",omitempty"` // the engine stopped before the agent did
	IsHostsCLI  bool           `json:",omitempty"` // chosen only because it surrounds the run
	Cost        *float64       `json:",omitempty"`
}

// A waiting error stops a run that needs no answer, only a resume later.
type waiting struct{ reason, what string }

func (w waiting) Error() string { return w.reason }

func (w waiting) Is(target error) bool { return target == run.ErrWaiting }

// call has the stage's persona do its task, and returns what passed the screening.
// That includes what earlier calls left behind when they were cut short.
func (p *pipeline) call(s *stage) (delivery, error) {
	d, err := p.callOnce(s)
	if left, _ := lists.Partition(s.cutShort.changes, func(c git.Change) bool { return slices.Contains(s.unfinished, c) }); len(left) > 0 {
		d.changes, d.before = append(left, d.changes...), s.cutShort.before
	}
	if s.cutShort = (delivery{}); err != nil {
		s.cutShort = d
	}
	return d, err
}

func (p *pipeline) callOnce(s *stage) (delivery, error) {
	out, d, err := p.visit(s, cmp.Or(s.template, s.persona))
	if err != nil {
		return d, err
	}
	if out.Failure != nil {
		d.problems = append(d.problems, "The agent failed: "+out.Failure.Message)
		return d, nil //nolint:nilerr // a failed attempt, not a failed run
	}
	files, prose, malformed := agent.SplitReply(out.Text)
	if malformed != nil {
		d.problems = append(d.problems, malformed.Error())
	}
	if s.holds {
		if d.held = files; slices.ContainsFunc(files, agent.File.IsEdit) {
			d.held, d.problems = nil, append(d.problems, "This task takes no edits. Deliver the text itself, as it says.")
		}
		return d, nil
	}
	questions := slices.DeleteFunc(directives(prose, "QUESTION"), isNone)
	if len(questions) > 0 && len(files)+len(d.problems) == 0 {
		return d, p.relay(s, strings.Join(questions, "\n"))
	}
	if err := p.gate(s, &d); err != nil {
		return d, err
	}
	if len(out.Denied) > 0 {
		p.say(run.Note, "%s was not allowed to use: %s", title(s.persona), strings.Join(out.Denied, "; "))
	}
	return d, p.deliver(s, files, &d)
}

// consult makes a call that is no stage of the flow, in the middle of one.
func (p *pipeline) consult(s *stage) (delivery, error) {
	interrupted := p.current
	p.enter(s)
	p.tell(s, run.Began, s.activity)
	d, err := p.call(s)
	for err == errAgain { //nolint:errorlint // it is never wrapped
		d, err = p.call(s)
	}
	if err == nil {
		if p.leave("success"); interrupted != nil {
			p.enter(interrupted)
		}
	}
	return d, err
}

// visit runs the agent once, and deals with whatever it did to the checkout.
func (p *pipeline) visit(s *stage, task string) (out outcome, d delivery, err error) {
	p.calls++
	name := fmt.Sprintf("%02d-%s", p.calls, s.persona)
	e, err := run.Step(p.run, "prompt", func() (e errand, err error) {
		e = errand{Name: name, Task: task, IsHosted: p.isHosted(s)}
		if task != "rating" {
			e.HasTools, err = p.needsTools(s)
		}
		return e, cmp.Or(err, p.prepare(s, e))
	})
	if err != nil {
		return out, d, err
	}
	isPromptOld := p.run.Replayed()
	v, err := p.ws.BeginVisit(name)
	if err != nil {
		return out, d, err
	}
	hadBegun := p.run.Replayed()
	if v.Head.Ref != p.ws.Base.Ref || len(v.Changes) > 0 {
		if err := p.catchUp(); err != nil {
			return out, d, err
		}
		if p.isStale(s) || p.ws.Tree != v.Tree {
			return out, d, errAgain
		}
	}
	out, err = run.Step(p.run, "agent", func() (outcome, error) {
		if e.IsHosted && (p.isHosted(s) || p.run.Aborting) {
			return p.delegate(s, v, e)
		}
		if p.run.Task = nil; hadBegun || p.run.Aborting {
			return outcome{Interrupted: true}, nil
		}
		if isPromptOld {
			if err := p.prepare(s, e); err != nil {
				return outcome{}, err
			}
		}
		return p.invoke(s, v, e)
	})
	if err != nil {
		return out, d, err
	}
	p.spend(s, out, v.Start)
	if d, err = p.screen(s, v, out.Text); err != nil {
		return out, d, err
	}
	if err := p.stopFor(s, out, d); err != nil {
		return out, d, err
	}
	if task != "rating" {
		s.attempts++
	}
	return out, d, nil
}

// stopFor handles the ends that are not the persona's fault, and so spend no attempt.
func (p *pipeline) stopFor(s *stage, out outcome, d delivery) (err error) {
	switch {
	case out.Interrupted:
		err = p.setAside(s, d.changes, title(s.persona)+"'s interrupted work")
	case out.TimedOut != "":
		err = p.run.Halt(fmt.Errorf("%s did not finish within %s. To allow more, resume with --timeout", title(s.persona), out.TimedOut))
	case out.Failure != nil && p.fallsBack(out):
	case out.Failure == nil || out.Failure.Kind == agent.Broken:
		return nil
	case out.Failure.Kind == agent.NotInstalled:
		err = p.run.Halt(out.Failure)
	default:
		err = p.run.Halt(waiting{out.Failure.Message, ForLimit})
	}
	return cmp.Or(err, errAgain)
}

// commands are what Codey's shell may run.
func (p *pipeline) commands() []string {
	return lists.AppendNew(p.proof.suite.Commands(), p.Config.Agents.Allow...)
}

// relay passes a persona's question to the user, and the answer to its next call.
func (p *pipeline) relay(s *stage, question string) error {
	question = excerpt(question, 30)
	answer, err := p.ask(run.Question{Kind: "agent", Open: true, Choices: []string{"abort"}, Text: title(s.persona) + " asks: " + question})
	s.guidance = append(s.guidance, "You asked: "+question+"\nThe answer: "+answer.Text)
	return cmp.Or(err, errAgain)
}
