package flow

import (
	"os"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
)

// specFacts is what the engine reads from Alex's work.
type specFacts struct {
	Problems     []string
	Rules        []blueprint.Criterion
	Assumptions  []string
	SkipsStories string // why Cass is not needed; empty if she is
	CitesContext bool
}

func (p *pipeline) alexStage() *stage {
	s := &stage{persona: "alex", names: []string{"alex"}, activity: "writing the spec", pause: "alex"}
	s.lane = func(path string) bool {
		return path == p.feature.Spec() || path == p.feature.Handoff("alex") || path == blueprint.SystemSpec && !p.setup.HasSystemSpec
	}
	s.task = func(t *prompt.Task) {
		t.Request, t.HasSpec, t.DraftSystemSpec = p.opts.Request, p.setup.HasSpec, !p.setup.HasSystemSpec
		p.alexReads(t)
	}
	talksSystem, talksFeature := p.opts.Converses(p.setup.HasSystemSpec, p.setup.HasSpec)
	s.work = func() (problem string, err error) {
		if talksSystem {
			if err := p.converse(true); err != nil {
				return "", err
			}
			talksSystem, p.setup.HasSystemSpec = false, true
		}
		if !talksFeature {
			return p.attempt(s)
		}
		err = p.converse(false)
		talksFeature, p.setup.HasSpec, p.setup.Spec = false, true, ""
		return "", err
	}
	s.check = func() (summary, problem string, err error) {
		if p.spec, err = run.Step(p.run, "check-spec", func() (specFacts, error) { return p.readSpec(s), nil }); err != nil || len(p.spec.Problems) > 0 {
			return "", strings.Join(p.spec.Problems, "\n"), err
		}
		return count(len(p.spec.Rules), "rule", "rules") + ", " + count(len(p.spec.Assumptions), "assumption", "assumptions"), "", p.stampSpec()
	}
	isReviewed := p.opts.PauseAfter == "alex"
	s.then = func() error {
		p.route()
		if isReviewed || s.attempts == 0 || p.setup.HasSpec && p.setup.HasSystemSpec {
			return nil
		}
		isReviewed = true
		return p.askForSpecReview()
	}
	return s
}

func (p *pipeline) alexReads(t *prompt.Task) {
	t.Wanted, t.Code = append([]string{blueprint.SystemSpec}, p.businessContext()...), code(t.Files)
	if !p.setup.HasSystemSpec {
		t.Wanted = append(t.Wanted, "README.md")
	}
}

func assumptions(spec string) (assumed []string) {
	for line := range strings.Lines(spec) {
		if _, assumption, found := strings.Cut(line, "ASSUMPTION:"); found {
			assumed = append(assumed, strings.Trim(assumption, " *|\n"))
		}
	}
	return assumed
}

func (p *pipeline) readSpec(alex *stage) (facts specFacts) {
	text, _ := p.read(p.feature.Spec())
	facts.Rules = shapeOf(p, &facts.Problems, p.feature.Spec(), blueprint.ParseSpec).Rules
	if alex.attempts > 0 {
		shapeOf(p, &facts.Problems, p.feature.Handoff("alex"), blueprint.ParseHandoff)
		if !p.setup.HasSystemSpec {
			shapeOf(p, &facts.Problems, blueprint.SystemSpec, func(text string) (any, error) { return nil, blueprint.CheckSystemSpec(text) })
		}
	}
	// Once Alex has finished, or the user has stepped in, what is gone may be the user's choice.
	if len(alex.unfinished) > 0 && !alex.hasFinished && !p.ws.WasEdited(p.feature.Spec()) {
		if lost := blueprint.DroppedLines(p.setup.Spec, text, prompt.Template(p.Repo.Root, "FEATURE_SPEC.md")); len(lost) > 0 {
			facts.Problems = append(facts.Problems, "What the user wrote in the spec must stay. Put these lines back, word for word:\n"+strings.Join(lost, "\n"))
		}
	}
	facts.Assumptions, facts.CitesContext = assumptions(text), blueprint.MentionsBusinessContext(text)

	isTechnical, why := blueprint.Classify(text)
	switch {
	case p.opts.WithStories:
	case p.opts.SkipStories && len(facts.Rules) == 0 && len(facts.Problems) == 0:
		facts.Problems = append(facts.Problems, "This feature gets no stories, so its tests come from the spec's rules. Number them R1, R2 and so on, in a Rules section.")
	case p.opts.SkipStories:
		facts.SkipsStories = "--skip-stories"
	case isTechnical && len(facts.Rules) > 0 && len(p.storyFiles()) == 0:
		facts.SkipsStories = "a technical feature: " + why + "; --with-stories overrides this"
	}
	return facts
}

// stampSpec gives the spec its id, which it keeps whatever an agent does.
func (p *pipeline) stampSpec() error {
	changes, err := p.ws.Apply("stamp", []string{p.feature.Spec()}, func() error {
		data, err := os.ReadFile(p.Repo.Abs(p.feature.Spec()))
		if err != nil || blueprint.FeatureID(blueprint.Text(data)) == p.setup.FeatureID {
			return err
		}
		return p.ws.Write(p.feature.Spec(), blueprint.WithFeatureID(data, p.setup.FeatureID))
	})
	p.ws.Claim("alex", changes)
	return err
}

// route leaves Cass out of a technical feature, whose rules Nigel tests directly.
func (p *pipeline) route() {
	p.nigel.reviews = p.cass
	if p.cass.isSkipped = p.spec.SkipsStories != ""; p.cass.isSkipped {
		p.nigel.reviews = p.alex
		p.tell(p.cass, run.Skipped, p.spec.SkipsStories)
	}
}

func (p *pipeline) askForSpecReview() error {
	text := "Alex has drafted " + p.feature.Spec()
	if !p.setup.HasSystemSpec {
		text += " and " + blueprint.SystemSpec
	}
	text += "."
	if len(p.spec.Assumptions) > 0 {
		text += " Alex assumed:\n" + excerpt("- "+strings.Join(p.spec.Assumptions, "\n- "), 12)
	}
	_, err := p.ask(run.Question{Kind: "spec-review", Choices: []string{"approve", "abort"}, Routine: true,
		Text: text + "\nRead it, and edit it if you like: everything else is built on it."})
	return err
}
