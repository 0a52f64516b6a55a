package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/prompt"
	"murmur8/internal/queue"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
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
func (p *pipeline) call(s *stage) (delivery, error) {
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
		d.held = files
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
	isHosted, err := run.Step(p.run, "prompt", func() (bool, error) { return p.isHosted(s), p.prepare(s, task, name) })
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
		if isHosted && (p.isHosted(s) || p.run.Aborting) {
			return p.delegate(s, v, task)
		}
		if p.run.Task = nil; hadBegun || p.run.Aborting {
			return outcome{Interrupted: true}, nil
		}
		if isPromptOld {
			if err := p.prepare(s, task, name); err != nil {
				return outcome{}, err
			}
		}
		return p.invoke(s, v, task)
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

// prepare writes the prompt, if the run may make another call.
func (p *pipeline) prepare(s *stage, task, name string) error {
	if err := p.checkpoint(); err != nil {
		return err
	}
	if budget := p.budget(); budget > 0 && p.ledger.spent() >= budget {
		return waiting{fmt.Sprintf("The run has spent %s of its budget of %s. To go on, resume with a larger --budget",
			history.Money(p.ledger.cost), history.Money(&budget)), ForLimit}
	}
	if p.Batch != nil {
		if _, refusal := p.Batch.Allowance(); refusal != "" {
			return waiting{refusal, ForLimit}
		}
	}
	text, err := p.buildPrompt(s, task)
	if err != nil {
		return err
	}
	p.publish(queue.Working)
	return errors.Join(p.run.Save(), os.WriteFile(p.run.Path("calls", name+".prompt.md"), []byte(text), 0o600))
}

func (p *pipeline) budget() float64 { return cmp.Or(p.opts.Budget, p.Config.Agents.Budget) }

var errTimedOut = errors.New("timed out")

func (p *pipeline) invoke(s *stage, v workspace.Visit, task string) (out outcome, err error) {
	choice := p.opts.choice(p.Config.Agents, s.persona)
	player, err := agent.New(choice.Agent, choice.Command)
	if err != nil {
		return out, err
	}
	text, err := os.ReadFile(p.run.Path("calls", v.Name+".prompt.md"))
	if err != nil {
		return out, err
	}
	log, err := os.OpenFile(p.run.Path("calls", v.Name+".log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return out, err
	}
	defer log.Close()
	request := agent.Request{
		Dir: p.Repo.Root, Flow: cmp.Or(s.flow, strings.Replace(p.run.Flow, Specify, Implement, 1)), Slug: p.feature.Slug, Stages: s.names, Attempt: s.attempts + 1,
		System: prompt.System(), Prompt: string(text), Model: choice.Model,
		Edits: s.edits && task != "rating", Commands: p.commands(),
		Env: p.ws.Env(v), EndMark: p.ws.EndMark(v), Log: log,
		Activity: func(text string) { p.tell(s, run.Activity, text) },
	}
	if len(p.opts.Attachments) > 0 {
		request.ReadDirs = []string{p.run.Path("attachments")}
	}
	if task == "rating" {
		request.Attempt = s.attempts
	}
	if budget := p.budget(); budget > 0 {
		request.BudgetUSD = budget - p.ledger.spent()
	}
	if p.Batch != nil {
		if left, _ := p.Batch.Allowance(); left > 0 {
			request.BudgetUSD = min(left, cmp.Or(request.BudgetUSD, left))
		}
	}
	timeout := cmp.Or(p.opts.Timeout, p.Config.Agents.Timeout)
	ctx, cancel := context.WithTimeoutCause(p.ctx, timeout, errTimedOut)
	defer cancel()

	if err := p.ws.Admit(v); err != nil {
		return out, err
	}
	out.Reply, err = player.Call(ctx, request)
	if out.Usage == nil {
		out.Usage = p.suppliedUsage(s)
	}
	out.Cost, out.IsHostsCLI = p.price(out.Usage), p.opts.Surrounding != "" && p.opts.Agent == "" && p.Config.Agents.For(s.persona).Agent == ""
	if errors.Is(err, errTimedOut) {
		out.TimedOut = timeout.String()
	} else if err != nil && !errors.As(err, &out.Failure) {
		return out, err
	}
	return out, os.WriteFile(p.run.Path("calls", v.Name+".reply.md"), []byte(out.Text), 0o600)
}

// commands are what Codey's shell may run.
func (p *pipeline) commands() []string {
	return appendNew(p.proof.suite.Commands(), p.Config.Agents.Allow...)
}

// relay passes a persona's question to the user, and the answer to its next call.
func (p *pipeline) relay(s *stage, question string) error {
	question = excerpt(question, 30)
	answer, err := p.ask(run.Question{Kind: "agent", Open: true, Choices: []string{"abort"}, Text: title(s.persona) + " asks: " + question})
	s.guidance = append(s.guidance, "You asked: "+question+"\nThe answer: "+answer.Text)
	return cmp.Or(err, errAgain)
}
