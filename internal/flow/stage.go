package flow

import (
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/insights"
	"murmur8/internal/lists"
	"murmur8/internal/plain"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
)

// progress is what a stage needs next.
type progress int

const (
	todo     progress = iota // a call to its persona, then its check
	recheck                  // only its check
	checking                 // its check is under way, and an edit sets it back
	done
)

// A stage is one persona's part of a flow.
type stage struct {
	persona  string   // alex, cass, nigel or codey
	names    []string // the stage names that one call delivers
	activity string
	template string // its prompt, if not the one named after the persona
	flow     string // what the agent is told, if not the run's own
	owner    string // of its changes, if not its persona
	holds    bool   // its reply's files are handed back, not written
	pause    string // the --pause-after value that stops after it
	edits    bool   // it writes code, under the lock
	reviews  *stage // whose work it rates first

	lane   func(path string) bool             // the files that it may change
	mayAdd func(path string) bool             // further new files that its reply may hold
	reads  func(path string) bool             // an edit to one of these makes its work stale
	task   func(*prompt.Task)                 // completes the prompt; runs inside a step
	parts  []func(*prompt.Task)               // each narrows the task to a call that runs beside the others
	work   func() (problem string, err error) // replaces the plain call
	accept func(delivery) (problem string, err error)
	check  func() (summary, problem string, err error)
	then   func() error // after the check has passed

	state       progress
	attempts    int // calls so far
	failures    int // since the user last said to go on
	problem     string
	strategy    string
	guidance    []string
	rated       bool
	feedback    *history.Feedback
	isSkipped   bool
	hasFinished bool
	hasPaused   bool
	unfinished  []git.Change // its changes since it was last done, oldest first
	cutShort    delivery     // of calls that ended in a question or a stop, before anyone had approved it
}

func title(persona string) string { return strings.ToUpper(persona[:1]) + persona[1:] }

// name is the stage under which its time, tokens and failures are recorded.
func (s *stage) name() string { return s.names[len(s.names)-1] }

func (p *pipeline) tell(s *stage, kind run.EventKind, text string) {
	p.run.Emit(run.Event{Kind: kind, Persona: title(s.persona), Text: text})
}

// advance makes one attempt at a stage. It returns errAgain unless the run must stop.
func (p *pipeline) advance(s *stage) error {
	if err := p.baselineFor(s); err != nil {
		return err
	}
	if s.isSkipped {
		return errAgain
	}
	p.enter(s)
	var summary, problem string
	var err error
	if s.state == todo && s.work != nil {
		problem, err = s.work()
	} else if s.state == todo {
		problem, err = p.attempt(s)
	}
	if err == nil && problem == "" {
		s.state = recheck
		if err = p.baselineFor(s); err == nil {
			s.state = checking
			summary, problem, err = s.check()
		}
	}
	if err == nil && problem != "" {
		err = p.retry(s, problem)
	} else if err == nil && s.state == checking {
		err = p.finish(s, summary)
	}
	if err != nil {
		return err
	}
	return errAgain
}

// baselineFor takes the baseline if a stage needs one, and there is none or the user's edits have outdated it.
func (p *pipeline) baselineFor(s *stage) error {
	if s.persona != "nigel" && s.persona != "codey" {
		return nil
	}
	return p.takeBaseline()
}

func (p *pipeline) attempt(s *stage) (problem string, err error) {
	p.tell(s, run.Began, s.activity)
	d, err := p.call(s)
	if err != nil {
		return "", err
	}
	if s.accept != nil {
		if problem, err = s.accept(d); err != nil {
			return "", err
		}
	}
	refusal, err := p.approveDependencies(s, d)
	return strings.TrimSpace(strings.Join(append(d.problems, problem, refusal), "\n")), err
}

func (p *pipeline) finish(s *stage, summary string) error {
	s.state, s.problem, s.strategy, s.failures, s.unfinished = done, "", "", 0, nil
	s.hasFinished = true
	p.leave("success")
	p.tell(s, run.Finished, summary)
	if s.then != nil {
		if err := s.then(); err != nil {
			return err
		}
	}
	if s.pause == "" || s.pause != p.opts.PauseAfter || s.hasPaused {
		return nil
	}
	s.hasPaused = true
	_, err := p.ask(run.Question{Kind: "pause", Choices: []string{"continue", "abort"}, Text: fmt.Sprintf(
		"Paused after %s: %s. The documents are in %s; any edits that you make are taken up.", title(s.persona), summary, p.feature.Dir())})
	return err
}

// retry sends a stage back with its problem, or asks once the attempts are used up.
func (p *pipeline) retry(s *stage, problem string) error {
	s.state, s.problem = todo, problem
	s.failures++
	type plan struct {
		MaxRetries int
		Strategy   string
	}
	next, err := run.Step(p.run, "retry", func() (plan, error) {
		entries, _, _ := history.Load(p.Home) // without a history there is only a plain retry
		return plan{p.Config.Retry.MaxRetries, insights.Strategy(p.Config, entries, s.name(), s.failures, s.issues())}, nil
	})
	if err != nil {
		return err
	}
	if s.failures > next.MaxRetries {
		p.ledger.failure = plain.FirstLine(problem)
		before := p.ws.Tree
		_, err := p.ask(run.Question{Kind: "retry", Choices: []string{"retry", "abort"}, Text: fmt.Sprintf(
			"%s's work failed its checks in %s. The last time:\n\n%s\n\nYou can edit any file before you answer.",
			title(s.persona), count(s.failures, "attempt", "attempts"), excerpt(problem, 40))})
		if err != nil {
			return err
		}
		s.failures, p.ledger.failure = 0, ""
		if p.ws.Tree != before && s.check != nil && !p.isStale(s) {
			s.state, s.strategy = recheck, "" // the user may have put it right
			return nil
		}
	}
	s.strategy = next.Strategy
	reason := plain.FirstLine(problem)
	if s.strategy != "retry" {
		reason += " (next: " + s.strategy + ")"
	}
	p.tell(s, run.Retried, reason)
	if s.strategy == "rollback" {
		return p.discard(s)
	}
	return nil
}

func (s *stage) issues() []string {
	if s.feedback == nil {
		return nil
	}
	return s.feedback.Issues
}

// reopen has a stage done again for a reason, and with it all that follow.
func (p *pipeline) reopen(s *stage, reason string) {
	s.problem = reason
	for _, later := range p.stages[slices.Index(p.stages, s):] {
		if later.attempts > 0 && later.problem == "" {
			later.problem = "The documents that you worked from have changed. Bring your work into line with them."
		}
		later.state = todo
	}
}

// discard takes back what a stage has changed since it was last done.
func (p *pipeline) discard(s *stage) error {
	return p.setAside(s, s.unfinished, title(s.persona)+"'s unfinished work")
}

func (p *pipeline) discardUnfinished() error {
	if p.ws == nil {
		return nil
	}
	if away, err := p.ws.Away(); err != nil || away != "" {
		return err // these are another branch's files
	}
	for _, s := range append([]*stage{p.current}, p.stages...) {
		if s != nil {
			if err := p.discard(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAside undoes changes, given oldest first, and says where they are kept.
func (p *pipeline) setAside(s *stage, changes []git.Change, what string) error {
	seen := map[string]bool{}
	first, _ := lists.Partition(changes, func(c git.Change) bool {
		isFirst := !seen[c.Path()]
		seen[c.Path()] = true
		return isFirst
	})
	if len(first) == 0 {
		return nil
	}
	_, s.unfinished = lists.Partition(s.unfinished, func(c git.Change) bool { return slices.Contains(changes, c) })
	ref, err := p.ws.Undo(first)
	if err == nil {
		p.ws.Release(first)
		p.say(run.Warning, "Undid %s: %s. It is saved as %s", what, list(first), ref)
	}
	return err
}
