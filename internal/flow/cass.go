package flow

import (
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
)

type storyFacts struct {
	Problems []string
	Stories  int
	Criteria []blueprint.Criterion
}

func (p *pipeline) cassStage() *stage {
	s := &stage{persona: "cass", names: []string{"cass"}, activity: "writing the stories", pause: "cass"}
	s.lane = func(path string) bool { return p.feature.IsStory(path) || path == p.feature.Handoff("cass") }
	s.reads = func(path string) bool { return path == p.feature.Spec() || path == p.feature.Handoff("alex") }
	s.task = func(t *prompt.Task) { t.Required = []string{p.feature.Spec(), p.feature.Handoff("alex")} }
	s.check = func() (summary, problem string, err error) {
		facts, err := run.Step(p.run, "check-stories", func() (storyFacts, error) { return p.readStories(s), nil })
		p.stories = facts.Criteria
		return count(facts.Stories, "story", "stories") + ", " + count(len(facts.Criteria), "criterion", "criteria"), strings.Join(facts.Problems, "\n"), err
	}
	return s
}

func (p *pipeline) readStories(cass *stage) (facts storyFacts) {
	for _, file := range p.storyFiles() {
		facts.Stories++
		facts.Criteria = append(facts.Criteria, p.criteriaIn(file, &facts.Problems)...)
	}
	if facts.Stories == 0 {
		facts.Problems = append(facts.Problems, p.feature.Dir()+"/story-<name>.md is missing: there is no story.")
	}
	if cass.attempts > 0 {
		shapeOf(p, &facts.Problems, p.feature.Handoff("cass"), blueprint.ParseHandoff)
	}
	return facts
}

func (p *pipeline) criteriaIn(story string, problems *[]string) []blueprint.Criterion {
	return shapeOf(p, problems, story, func(text string) ([]blueprint.Criterion, error) { return blueprint.ParseStory(story, text) })
}

// criteria is what must be proven: the stories' criteria or, without stories, the spec's rules.
func (p *pipeline) criteria() []blueprint.Criterion {
	if p.cass.isSkipped {
		return p.spec.Rules
	}
	return p.stories
}
