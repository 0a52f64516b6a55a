package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/history"
	"murmur8/internal/prompt"
	"murmur8/internal/queue"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// The functions here run inside steps.

// An errand is what was settled about a call when its prompt was written.
type errand struct {
	Name, Task         string
	IsHosted, HasTools bool
}

// callNames are the stems of a visit's files, one for each call that it makes.
func (e errand) callNames(s *stage) []string {
	if len(s.parts) == 0 {
		return []string{e.Name}
	}
	names := make([]string, len(s.parts))
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d", e.Name, i+1)
	}
	return names
}

// prepare writes the prompt, if the run may make another call.
func (p *pipeline) prepare(s *stage, e errand) error {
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
	for i, name := range e.callNames(s) {
		text, err := p.buildPrompt(s, e, append(s.parts, nil)[i])
		if err == nil {
			err = os.WriteFile(p.run.Path("calls", name+".prompt.md"), []byte(text), 0o600)
		}
		if err != nil {
			return err
		}
	}
	p.publish(queue.Working)
	return p.run.Save()
}

func (p *pipeline) budget() float64 { return cmp.Or(p.opts.Budget, p.Config.Agents.Budget) }

func (p *pipeline) invoke(s *stage, v workspace.Visit, e errand) (out outcome, err error) {
	if err := p.ws.Admit(v); err != nil {
		return out, err
	}
	if request := p.request(s, v, e); len(s.parts) > 0 {
		out, err = p.playParts(s, e.callNames(s), request)
	} else {
		out, err = p.play(s, e.Name, request)
	}
	if out.Usage == nil {
		out.Usage = p.suppliedUsage(s)
	}
	out.Cost, out.IsHostsCLI = p.price(out.Usage), p.opts.Surrounding != "" && p.opts.Agent == "" && p.Config.Agents.For(s.persona).Agent == ""
	return out, err
}

func (p *pipeline) request(s *stage, v workspace.Visit, e errand) agent.Request {
	request := agent.Request{
		Dir: p.Repo.Root, Flow: cmp.Or(s.flow, strings.Replace(p.run.Flow, Specify, Implement, 1)), Slug: p.feature.Slug, Stages: s.names, Attempt: s.attempts + 1,
		System: prompt.System(), Edits: e.HasTools, Commands: p.commands(), Env: p.ws.Env(v), EndMark: p.ws.EndMark(v),
		Activity: func(text string) { p.tell(s, run.Activity, text) },
	}
	if len(p.opts.Attachments) > 0 {
		request.ReadDirs = []string{p.run.Path("attachments")}
	}
	if e.Task == "rating" {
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
	return request
}

var errTimedOut = errors.New("timed out")

// play runs the agent on the named prompt, and keeps its log and reply beside that.
func (p *pipeline) play(s *stage, name string, request agent.Request) (out outcome, err error) {
	choice := p.opts.choice(p.Config.Agents, s.persona)
	player, err := agent.New(choice.Agent, choice.Command)
	if err != nil {
		return out, err
	}
	text, err := os.ReadFile(p.run.Path("calls", name+".prompt.md"))
	if err != nil {
		return out, err
	}
	log, err := os.OpenFile(p.run.Path("calls", name+".log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return out, err
	}
	defer p.run.Secrets.MaskFile(log.Name())
	defer log.Close()
	request.Prompt, request.Model, request.Log = string(text), choice.Model, log
	timeout := cmp.Or(p.opts.Timeout, p.Config.Agents.Timeout)
	ctx, cancel := context.WithTimeoutCause(p.ctx, timeout, errTimedOut)
	defer cancel()

	out.Reply, err = player.Call(ctx, request)
	if errors.Is(err, errTimedOut) {
		out.TimedOut = timeout.String()
	} else if err != nil && !errors.As(err, &out.Failure) {
		return out, err
	}
	return out, os.WriteFile(p.run.Path("calls", name+".reply.md"), []byte(p.run.Secrets.Mask(out.Text)), 0o600)
}
