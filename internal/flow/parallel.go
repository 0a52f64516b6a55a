package flow

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
	"murmur8/internal/lists"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
	"murmur8/internal/statefile"
)

// Each call pays for its context again, so only a large feature gains, and only from a few.
const (
	leastStories = 6
	mostParts    = 5
)

// sideBySide is Nigel's work. For a large feature he fixes the interfaces first, and then writes several stories' tests at once.
func (p *pipeline) sideBySide(s *stage) func() (problem string, err error) {
	var isPlanned, isWritten bool
	return func() (problem string, err error) {
		stories := storiesOf(p.criteria())
		// A batch has its own concurrency, and a host takes one task at a time.
		if len(stories) < leastStories || isWritten || s.problem != "" || s.failures > 0 || p.Batch != nil || p.opts.FromStage == "nigel-tests" {
			return p.attempt(s)
		}
		if isHosted, err := run.Step(p.run, "hosted", func() (bool, error) { return p.isHosted(s), nil }); err != nil {
			return "", err
		} else if isHosted {
			return p.attempt(s)
		}
		names, task := s.names, s.task
		defer func() { s.names, s.task, s.parts = names, task, nil }()
		if !isPlanned {
			s.names, s.task = names[:1], func(t *prompt.Task) { task(t); t.Stories = stories }
			if problem, err = p.attempt(s); err != nil || problem != "" {
				return problem, err
			}
			isPlanned, s.attempts = true, s.attempts-1 // the two rounds are one attempt
		}
		s.names, s.task = names[1:], task
		for group := range slices.Chunk(stories, (len(stories)+mostParts-1)/mostParts) {
			s.parts = append(s.parts, func(t *prompt.Task) { p.narrow(t, group) })
		}
		problem, err = p.attempt(s)
		isWritten = err == nil
		return problem, err
	}
}

func storiesOf(criteria []blueprint.Criterion) (stories []string) {
	for _, c := range criteria {
		stories = lists.AppendNew(stories, c.Story)
	}
	return stories
}

// narrow leaves a task only these stories, and their rows of the test spec. Call it inside a step.
func (p *pipeline) narrow(t *prompt.Task, stories []string) {
	t.Stories, t.Criteria = stories, nil
	t.Required = []string{p.feature.Spec(), p.feature.TestSpec(), p.feature.Handoff("nigel"), p.feature.Handoff("cass")}
	for _, file := range p.storyFiles() {
		if slices.Contains(stories, blueprint.StoryName(file)) {
			t.Required = append(t.Required, file)
		}
	}
	testSpec, _ := p.read(p.feature.TestSpec())
	rows, _ := blueprint.ParseTestSpec(testSpec) // what cannot be read is shown whole
	mappings, _ := blueprint.Map(p.criteria(), rows)
	own, others := lists.Partition(mappings, func(m blueprint.Mapping) bool { return slices.Contains(stories, m.Criterion.Story) })
	lines := slices.DeleteFunc(strings.Split(testSpec, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "|") && namesATest(line, others) && !namesATest(line, own)
	})
	t.Abridged = map[string]string{p.feature.TestSpec(): strings.Join(lines, "\n") + "[The other stories' rows are left out.]"}
}

func namesATest(line string, mappings []blueprint.Mapping) bool {
	return slices.ContainsFunc(mappings, func(m blueprint.Mapping) bool {
		return slices.ContainsFunc(m.Tests, func(row blueprint.Row) bool { return blueprint.MentionsID(line, row.TestID) })
	})
}

// playParts runs a stage's calls at once, and joins their replies. Call it inside a step.
// If one falls short, the others are kept by their prompts, so that they are not paid for again.
func (p *pipeline) playParts(s *stage, names []string, request agent.Request) (joined outcome, err error) {
	request.BudgetUSD /= float64(len(names))
	var viewing sync.Mutex
	show := request.Activity
	request.Activity = func(text string) {
		viewing.Lock()
		defer viewing.Unlock()
		show(text)
	}
	outcomes, failures := make([]outcome, len(names)), make([]error, len(names))
	var calls sync.WaitGroup
	for i, name := range names {
		calls.Go(func() { outcomes[i], failures[i] = p.playOnce(s, name, request) })
	}
	calls.Wait()
	stops := func(out outcome) bool {
		return out.TimedOut != "" || out.Failure != nil && out.Failure.Kind != agent.Broken
	}
	if slices.ContainsFunc(outcomes, stops) {
		outcomes = slices.DeleteFunc(outcomes, func(out outcome) bool { return !stops(out) })
	}
	for _, out := range outcomes {
		joined.Usage, joined.Denied = addUsage(joined.Usage, out.Usage), append(joined.Denied, out.Denied...)
		if joined.TimedOut = cmp.Or(joined.TimedOut, out.TimedOut); stops(out) {
			joined.Failure = cmp.Or(joined.Failure, out.Failure)
		} else if out.Failure == nil { // what a broken call owed is found missing, and asked for again
			joined.Text += out.Text + "\n"
		}
	}
	return joined, errors.Join(failures...)
}

func (p *pipeline) playOnce(s *stage, name string, request agent.Request) (out outcome, err error) {
	text, err := os.ReadFile(p.run.Path("calls", name+".prompt.md"))
	if err != nil {
		return out, err
	}
	kept := p.run.Path("calls", fmt.Sprintf("%.12x.json", sha256.Sum256(text)))
	if found, err := statefile.Read(kept, &out); found || err != nil {
		return out, err
	}
	if out, err = p.play(s, name, request); err != nil || out.Failure != nil || out.TimedOut != "" {
		return out, err
	}
	return out, run.WriteJSON(kept, out)
}

func addUsage(sum, usage *agent.Usage) *agent.Usage {
	if sum == nil || usage == nil {
		return cmp.Or(sum, usage)
	}
	t := addTokens(addTokens(nil, sum), usage)
	return &agent.Usage{Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite, Cost: addCost(sum.Cost, usage.Cost), Model: sum.Model}
}
