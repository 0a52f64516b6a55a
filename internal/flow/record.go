package flow

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"murmur8/internal/agent"
	"murmur8/internal/history"
	"murmur8/internal/lists"
	"murmur8/internal/plain"
	"murmur8/internal/queue"
	"murmur8/internal/run"
	"murmur8/internal/telemetry"
)

// Interrupted is the reason of a run that was told to stop.
const Interrupted = "It was interrupted"

// A ledger is what a run has measured.
type ledger struct {
	stages  history.Stages
	gates   []history.Gate
	tokens  *history.Tokens
	cost    *float64
	since   time.Duration // the run's working time when the current stage was entered
	last    *stage        // the last to finish
	failure string        // why the run counts as failed if it ends now
	summary string

	conversation *history.Conversation
}

func (l *ledger) conversed(questions, revisions int, took time.Duration) {
	c := cmp.Or(l.conversation, &history.Conversation{})
	l.conversation = &history.Conversation{
		QuestionCount: c.QuestionCount + questions, RevisionCount: c.RevisionCount + revisions, SessionDurationMs: c.SessionDurationMs + took.Milliseconds()}
}

func (l *ledger) conversationTime() string { return history.Duration(l.conversation.SessionDurationMs) }

func (l *ledger) update(stage string, change func(*history.Stage)) {
	record := l.stages[stage]
	change(&record)
	l.stages[stage] = record
}

func (l *ledger) spent() float64 { return *cmp.Or(l.cost, new(0.0)) }

// enter starts a stage's clock, and stops that of the one before.
func (p *pipeline) enter(s *stage) {
	if p.current == s {
		return
	}
	p.leave("")
	p.current, p.ledger.since, p.run.Stage = s, p.run.Worked(), s.name()
}

// leave books the time spent on the current stage. Stages that made no call are left out.
func (p *pipeline) leave(status string) {
	s := p.current
	if p.current = nil; s == nil {
		return
	}
	if status == "success" {
		p.ledger.last = s
	}
	if _, wasCalled := p.ledger.stages[s.name()]; !wasCalled {
		return
	}
	for _, name := range s.names {
		p.ledger.update(name, func(record *history.Stage) {
			record.CompletedAt, record.Status = history.Time{Time: p.run.Now()}, cmp.Or(status, record.Status)
			if name != s.name() {
				record.SharedWith = s.name()
				return
			}
			record.DurationMs += (p.run.Worked() - p.ledger.since).Milliseconds()
			record.Attempts = s.attempts
			if status == "failed" {
				record.FailedAt, record.FeedbackContext = record.CompletedAt, s.issues()
			}
		})
	}
}

// price is the CLI's own figure or, failing that, the configured rates'. Call it inside a step.
func (p *pipeline) price(usage *agent.Usage) *float64 {
	switch {
	case usage == nil:
		return nil
	case usage.Cost != nil:
		return usage.Cost
	}
	return new(p.Config.Cost.Of(*addTokens(nil, usage)))
}

// suppliedUsage is what the environment states for a stage, less what its earlier calls have booked.
func (p *pipeline) suppliedUsage(s *stage) *agent.Usage {
	usage, err := agent.SuppliedUsage(p.Repo.Root, s.names...)
	if err != nil {
		p.say(run.Warning, "%v", err)
	}
	if booked := p.ledger.stages[s.name()]; usage != nil && booked.Tokens != nil {
		usage.Input, usage.Output = max(0, usage.Input-booked.Tokens.Input), max(0, usage.Output-booked.Tokens.Output)
		if usage.Cost != nil && booked.Cost != nil {
			usage.Cost = new(max(0, *usage.Cost-*booked.Cost))
		}
	}
	return usage
}

func (p *pipeline) spend(s *stage, out outcome, started time.Time) {
	for _, name := range s.names {
		p.ledger.update(name, func(record *history.Stage) { record.StartedAt = cmp.Or(record.StartedAt, history.Time{Time: started}) })
	}
	p.ledger.update(s.name(), func(record *history.Stage) {
		record.Tokens, record.Cost = addTokens(record.Tokens, out.Usage), addCost(record.Cost, out.Cost)
		record.LastStrategy = cmp.Or(s.strategy, record.LastStrategy)
	})
	p.ledger.tokens, p.ledger.cost = addTokens(p.ledger.tokens, out.Usage), addCost(p.ledger.cost, out.Cost)
	if p.run.Cost = p.ledger.cost; out.Cost != nil {
		p.run.Emit(run.Event{Kind: run.Spent, Cost: p.ledger.spent()})
	}
}

// addTokens and addCost keep what is unknown absent, never zero.
func addTokens(sum *history.Tokens, usage *agent.Usage) *history.Tokens {
	if usage == nil {
		return sum
	}
	t := *cmp.Or(sum, &history.Tokens{})
	t.Input, t.Output, t.CacheRead, t.CacheWrite = t.Input+usage.Input, t.Output+usage.Output, t.CacheRead+usage.CacheRead, t.CacheWrite+usage.CacheWrite
	t.Total = t.Input + t.Output
	return &t
}

func addCost(sum, cost *float64) *float64 {
	if sum == nil || cost == nil {
		return cmp.Or(sum, cost)
	}
	return new(*sum + *cost)
}

// record stores how the run stands now that the flow has returned.
func (p *pipeline) record(outcome error) error {
	r := p.run
	entry := history.Entry{Status: "failed"}
	position := queue.Failed
	switch {
	case outcome == nil && r.Flow == Specify:
		r.Status, r.Reason, entry.Status, position = run.Succeeded, p.ledger.summary, "paused", queue.Waiting
	case outcome == nil:
		r.Status, r.Reason, entry.Status, position = run.Succeeded, p.ledger.summary, "success", queue.Completed
	case errors.Is(outcome, errAborted):
		r.Status, entry.Status, position = run.Aborted, "user-aborted", queue.Dropped
		if r.Reason = "No changes were made"; p.ws != nil && p.ws.HasClaims() {
			r.Reason = "Nothing was committed; what the finished stages wrote is still in your working tree"
		}
		if r.CommitHash != "" {
			r.Reason = "Its commit stays on " + p.ws.Base.Branch() + ", with no pull request"
		}
	case errors.Is(outcome, run.ErrDamaged) && r.Aborting:
		r.Status, r.Reason, entry.Status, position = run.Aborted, "Its journal is damaged, so your files were left as they are", "user-aborted", queue.Dropped
	case errors.Is(outcome, errNotReproduced):
		r.Status, r.IsFinal, r.Reason, p.ledger.failure = run.Failed, true, outcome.Error(), errNotReproduced.Error()
	case p.ctx.Err() != nil || errors.Is(outcome, context.Canceled):
		r.Status, r.Reason, entry.Status, position = run.Waiting, Interrupted, "paused", queue.Waiting
	case errors.Is(outcome, run.ErrWaiting):
		r.Status, entry.Status, position = run.Waiting, "paused", queue.Waiting
		if limit, ok := errors.AsType[waiting](outcome); ok {
			r.Reason, r.WaitsFor = limit.reason, limit.what
		}
	default:
		r.Status, r.Reason, p.ledger.failure = run.Failed, outcome.Error(), plain.FirstLine(outcome.Error())
		if errors.Is(outcome, run.ErrDamaged) {
			r.Reason += "\nIf that file cannot be mended, end the run: murmur8 abort " + plain.ShellWord(r.Slug)
		}
	}
	r.Reason, p.ledger.failure = p.run.Secrets.Mask(r.Reason), p.run.Secrets.Mask(p.ledger.failure)
	if r.Status == run.Failed { // or a question from before would hide the error
		r.Question = nil
	}
	if r.Over() {
		r.Question, r.Task, r.Conversing = nil, nil, false
	}
	if p.ledger.failure != "" {
		entry.Status, entry.FailedStage, entry.Reason, position = "failed", r.Stage, p.ledger.failure, queue.Failed
	} else if entry.Status == "paused" && p.ledger.last != nil {
		entry.PausedAfter = cmp.Or(p.ledger.last.pause, p.ledger.last.name())
	}
	p.leave(entry.Status)
	p.publish(position)
	p.complete(&entry)
	if !p.opts.NoHistory {
		if err := history.Record(p.Home, entry); err != nil {
			p.warnNow("The run is not in the history: " + err.Error())
		}
	}
	if entry.Status != "paused" && r.Status != run.Waiting && r.Flow != Fix {
		if message := telemetry.Report(context.WithoutCancel(p.ctx), p.Repo.Root, entry, p.artifactDiffs()); message != "" {
			r.EmitNow(run.Event{Kind: run.Note, Text: message})
		}
	}
	return r.Save()
}

func (p *pipeline) complete(entry *history.Entry) {
	entry.Slug, entry.RunID, entry.FeatureID, entry.Type = p.feature.Slug, p.run.ID, p.setup.FeatureID, "implementation"
	entry.StartedAt, entry.CompletedAt = history.Time{Time: p.run.StartedAt}, history.Time{Time: time.Now()}
	entry.TotalDurationMs = p.run.Worked().Milliseconds()
	entry.Stages, entry.Gates, entry.TotalTokens, entry.TotalCost = p.ledger.stages, p.ledger.gates, p.ledger.tokens, p.ledger.cost
	if entry.Conversation = p.ledger.conversation; entry.Conversation != nil {
		entry.Mode = "interactive"
	}
	if p.opts.Rework != nil {
		entry.Mode = ReworkMode
	}
	if p.run.Flow == Refine {
		entry.Type = "refinement"
	}
	if p.run.Flow == Fix {
		entry.Type = Fix
	}
	if p.refinement != nil {
		entry.ParentRunID = p.refinement.ParentRunID
	}
	if p.run.CommitHash != "" {
		entry.CommitHash = &p.run.CommitHash
	}
}

// artifactDiffs is what a refinement changed in the spec, the stories and the tests.
func (p *pipeline) artifactDiffs() (diffs []telemetry.Diff) {
	r := p.refinement
	if r == nil {
		return nil
	}
	before := map[string]string{p.feature.Spec(): p.setup.Spec}
	maps.Copy(before, r.Stories)
	maps.Copy(before, r.TestSources)
	for _, file := range lists.AppendNew(slices.Sorted(maps.Keys(before)), slices.Concat(p.storyFiles(), p.proof.files)...) {
		if after, _ := p.read(file); after != before[file] {
			diffs = append(diffs, telemetry.Diff{Path: file, Diff: udiff.Unified("before", "after", before[file], after)})
		}
	}
	return diffs
}

// publish updates the queue file, which is only a view, so a failure does not stop the run.
func (p *pipeline) publish(state queue.State) {
	if p.run.Flow == Fix { // the queue is of features
		return
	}
	position := queue.Position{
		Slug: p.feature.Slug, Stage: p.run.Stage, State: state, Reason: p.ledger.failure, CommitHash: p.run.CommitHash, TestCount: len(p.proof.Claims),
		Attempts: p.ledger.stages[p.run.Stage].Attempts, Technical: p.spec.SkipsStories != "", BusinessContext: p.opts.BusinessContext || p.spec.CitesContext,
	}
	// A run that waits after a stage is waiting for the next.
	if next := p.next(); state == queue.Waiting && next != nil {
		position.Stage = next.names[0]
	}
	if err := queue.Move(p.Home, position); err != nil && state != queue.Working {
		p.warnNow("The queue file is not up to date: " + err.Error())
	}
}

func (p *pipeline) warnNow(text string) { p.run.EmitNow(run.Event{Kind: run.Warning, Text: text}) }
