package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"murmur8/internal/blueprint"
	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
)

// Refine names the flow that changes a finished feature.
const Refine = "refine"

// A survey is a feature as a refinement finds it. It may be the original's work,
// with documents that do not parse and criteria that have no test.
type survey struct {
	Bytes       []byte // the spec, exactly
	Title       string
	Stories     map[string]string // by path
	Criteria    []blueprint.Criterion
	Rows        []blueprint.Row
	TestSources map[string]string
	NeverSeen   []string // tests that its evidence has as never seen failing
	LastRun     string
	ParentRunID string
	Attachments []string
}

// A refinement is what the refine flow knows beyond the pipeline.
type refinement struct {
	survey
	spec         string // as approved
	storyChanges map[string]string
	subject      string // of the commit
	confirmedAt  int    // Nigel's attempts when the user last let Codey start
}

// refine is the pipeline again, with each persona changing only what the user's feedback affects.
func (p *pipeline) refine() error {
	if err := p.open(); err != nil {
		return err
	}
	p.refinement = &refinement{confirmedAt: -1}
	tests, err := p.findTests()
	if err != nil {
		return err
	}
	p.proof.adopted, p.proof.files = tests.Files, tests.Files
	if p.refinement.survey, err = run.Step(p.run, "survey", p.survey); err != nil {
		return err
	}
	mappings, _ := blueprint.Map(p.refinement.Criteria, p.refinement.Rows) // what cannot be read was never approved
	p.proof.manual = manualCriteria(mappings)
	p.alex, p.cass, p.nigel, p.codey = p.refiningAlex(), p.refiningCass(), p.refiningNigel(), p.refiningCodey()
	p.link()
	if blueprint.FeatureID(p.setup.Spec) == "" {
		if err := p.stampSpec(); err != nil {
			return err
		}
		p.say(run.Note, "The spec had no featureId, so it has been given %s", p.setup.FeatureID)
	}
	err = p.drive()
	if errors.Is(err, errAborted) && p.refinement.spec == "" {
		return cmp.Or(p.unstamp(), err)
	}
	return err
}

func (p *pipeline) survey() (s survey, err error) {
	if s.Bytes, err = os.ReadFile(p.Repo.Abs(p.feature.Spec())); err != nil {
		return s, err
	}
	spec, _ := blueprint.ParseSpec(p.setup.Spec) // what cannot be read is not proven
	s.Title, s.Stories, s.TestSources = cmp.Or(spec.Title, p.feature.Slug), map[string]string{}, map[string]string{}
	for _, file := range p.storyFiles() {
		s.Stories[file], _ = p.read(file)
		criteria, _ := blueprint.ParseStory(file, s.Stories[file])
		s.Criteria = append(s.Criteria, criteria...)
	}
	if len(s.Stories) == 0 {
		s.Criteria = spec.Rules
	}
	testSpec, _ := p.read(p.feature.TestSpec())
	s.Rows, _ = blueprint.ParseTestSpec(testSpec)
	for _, file := range p.proof.adopted {
		s.TestSources[file], _ = p.read(file)
	}
	evidence, _ := p.read(p.feature.Evidence())
	record, _ := proof.ReadEvidence(p.feature.Evidence(), evidence) // the original wrote none
	for _, row := range record.Rows {
		if row.IsNeverSeen {
			s.NeverSeen = append(s.NeverSeen, row.TestID)
		}
	}

	entries, _, _ := history.Load(p.Repo.Root) // without a history there is no parent
	s.LastRun = "none on record"
	if last, found := history.Latest(entries, p.feature.Slug); found {
		s.ParentRunID, s.LastRun = last.RunID, last.Status+", "+last.CompletedAt.UTC().Format("2006-01-02")
	}
	// A copy, as a screenshot's file is often gone by the time that a run is resumed.
	for i, file := range p.opts.Attachments {
		data, err := os.ReadFile(file)
		kept := p.run.Path("attachments", fmt.Sprintf("%d-%s", i+1, filepath.Base(file)))
		if err := cmp.Or(err, os.MkdirAll(filepath.Dir(kept), 0o700), os.WriteFile(kept, data, 0o600)); err != nil {
			return s, err
		}
		s.Attachments = append(s.Attachments, kept)
	}
	return s, nil
}

// unstamp leaves the spec as it was found, unless the user has edited it since.
func (p *pipeline) unstamp() error {
	spec := p.feature.Spec()
	if p.ws.Owner(spec) == "" || p.ws.WasEdited(spec) {
		return nil
	}
	_, err := p.ws.Apply("unstamp", []string{spec}, func() error { return p.ws.Write(spec, p.refinement.Bytes) })
	p.ws.Disown(spec)
	return err
}

func (p *pipeline) currentState() string {
	r := p.refinement
	scope := "The spec does not state it."
	for _, s := range blueprint.SplitDraft(p.setup.Spec).Sections {
		if s.Is("scope") {
			scope = blueprint.Pages(s.Body, 80)[0]
			break
		}
	}
	return fmt.Sprintf("## %s\n\n- %s and %s\n- Last run: %s\n- featureId: %s\n\n**Current scope**\n\n%s",
		r.Title, count(len(r.Stories), "story", "stories"), count(len(r.Criteria), "criterion", "criteria"), r.LastRun, p.setup.FeatureID, scope)
}

func (p *pipeline) refiningAlex() *stage {
	r := p.refinement
	s := &stage{persona: "alex", names: []string{"alex"}}
	s.lane = func(path string) bool { return path == p.feature.Spec() }
	d := p.newDialogue("refine-alex", p.feature.Spec(), []string{p.feature.StoryChanges()}, func(t *prompt.Task) {
		p.alexReads(t)
		t.Required = append([]string{p.feature.Handoff("alex"), p.feature.Spec()}, p.storyFiles()...)
		t.Wanted = append(t.Wanted, p.namedCode(t.Files)...)
		t.Attachments, t.NoStories = r.Attachments, len(r.Stories) == 0
	})
	d.validate = func(text string) error {
		_, wasInvalid := blueprint.ParseSpec(p.setup.Spec)
		if _, err := blueprint.ParseSpec(text); wasInvalid == nil {
			return err
		}
		return nil
	}
	s.work = func() (problem string, err error) {
		if s.problem != "" {
			d.draft = ""
			d.hear("%s", s.problem)
		} else if err := p.hearFeedback(d); err != nil {
			return "", err
		}
		return "", p.agreeOnSpec(d)
	}
	s.check = func() (summary, problem string, err error) {
		r.spec, err = run.Step(p.run, "check-spec", func() (string, error) {
			text, _ := p.read(p.feature.Spec())
			return text, nil
		})
		if invalid := d.validate(r.spec); err != nil || invalid != nil {
			return "", fmt.Sprintf("%s: %v", p.feature.Spec(), invalid), err
		}
		spec, _ := blueprint.ParseSpec(r.spec)
		p.spec = specFacts{Rules: spec.Rules, CitesContext: blueprint.MentionsBusinessContext(r.spec)}
		if len(r.Stories) == 0 {
			p.spec.SkipsStories = "the feature has no stories"
		}
		return r.subject, "", p.stampSpec()
	}
	s.then = func() error {
		p.route()
		return nil
	}
	return s
}

func (p *pipeline) hearFeedback(d *dialogue) error {
	feedback := p.opts.Request
	if feedback != "" {
		p.say(run.Note, "%s", strings.NewReplacer("## ", "", "**", "", "\n\n", "\n").Replace(p.currentState()))
	} else {
		answer, err := p.ask(run.Question{Kind: "feedback", Open: true, Choices: []string{"abort"},
			Text: p.currentState() + "\n\n**Alex:** What needs to change? Describe it, or paste a log."})
		if err != nil {
			return err
		}
		feedback = answer.Text
	}
	p.refinement.subject = plain.FirstLine(feedback)
	d.hear("The feature's last run: %s. The user's feedback:\n%s", p.refinement.LastRun, feedback)
	return nil
}

// agreeOnSpec shows Alex's proposals as diffs until the user approves one.
func (p *pipeline) agreeOnSpec(d *dialogue) error {
	readSpec := func() (string, error) {
		return run.Step(p.run, "spec", func() (string, error) {
			text, _ := p.read(d.target)
			return text, nil
		})
	}
	current, err := readSpec()
	if err == nil {
		err = d.redraft("working out what changes", current)
	}
	for err == nil {
		d.draft = p.withID(d.draft)
		shown, answer, now := d.draft, "", ""
		diff := udiff.Unified("before", "after", current, shown)
		answer, err = d.show(run.Question{Kind: "spec-diff", Choices: []string{"approve", "reject", "edit", "abort"}, Text: fmt.Sprintf(
			"**Alex** proposes this change to `%s`:\n\n````diff\n%s````\n\n%sApprove it, reject it, or say what to change.", d.target, cmp.Or(diff, "(no difference)\n"), d.conflicts())})
		if err == nil {
			now, err = readSpec()
		}
		switch {
		case err != nil:
		case now != current:
			current, d.draft = now, ""
			d.hear("The user has edited the spec meanwhile. Propose your change again on top of it. Their answer to your last proposal was:\n%s", answer)
			err = d.redraft("working in your edits", current)
		case answer == "edit":
		case answer == "approve" && d.validate(d.draft) != nil:
			d.notice = "The draft cannot be written yet: " + d.validate(d.draft).Error()
		case answer == "approve":
			return p.applyProposal(d)
		default:
			err = p.reviseProposal(d, answer)
		}
	}
	return err
}

func (p *pipeline) reviseProposal(d *dialogue, objection string) error {
	if objection == "reject" {
		answer, err := p.ask(run.Question{Kind: "change", Open: true, Choices: []string{"abort"}, Text: "**Alex:** What is wrong with it?"})
		if err != nil {
			return err
		}
		objection = answer.Text
	}
	d.hear("The user rejected your proposal:\n%s", objection)
	return d.redraft("revising the proposal", d.draft)
}

func (p *pipeline) applyProposal(d *dialogue) error {
	r := p.refinement
	if summaries := directives(d.remarks, "SUMMARY"); len(summaries) > 0 {
		r.subject = plain.FirstLine(summaries[0])
	}
	r.subject = p.asSubject(r.subject)
	// The note of an earlier refinement must not pass for this one's.
	if _, drafted := d.extras[p.feature.StoryChanges()]; !drafted && len(r.Stories) > 0 {
		d.extras[p.feature.StoryChanges()] = "# Story changes\n\n" + r.subject + ". Alex named no story.\n"
	}
	d.draft = p.withID(d.draft)
	r.spec = d.draft
	return d.publishDraft()
}

// withID keeps the feature's id in a spec, whatever an agent or an edit did to it.
func (p *pipeline) withID(spec string) string {
	return string(blueprint.WithFeatureID([]byte(spec), p.setup.FeatureID))
}

func (p *pipeline) specDiff() string {
	return strings.TrimSpace(udiff.Unified("before", "after", p.withID(p.setup.Spec), p.withID(p.refinement.spec)))
}

func (p *pipeline) refiningCodey() *stage {
	s := p.codeyStage()
	s.names, s.template = []string{"codey-implement"}, "refine-codey"
	s.task = func(t *prompt.Task) {
		p.codeyTask(t)
		t.Diff, t.Required = p.specDiff(), append([]string{p.feature.TestChanges()}, t.Required...)
		if len(t.Code) > 0 {
			plan, _ := p.read(p.feature.Plan())
			built, _ := blueprint.ParsePlan(plan) // only the files that it names are wanted
			t.Wanted = append(t.Wanted, slices.DeleteFunc(built.Files, func(file string) bool { return !slices.Contains(t.Code, file) })...)
		}
	}
	return s
}

// pauseBeforeCode asks what no flag, setting or variable can answer.
func (p *pipeline) pauseBeforeCode(stories, tests map[string]string, red int) error {
	r := p.refinement
	isDisputeOver := p.proof.dispute != ""
	if p.proof.dispute = ""; isDisputeOver || r.confirmedAt == p.nigel.attempts {
		r.confirmedAt = p.nigel.attempts
		return nil
	}
	describe := func(changes map[string]string) (text string) {
		for _, name := range slices.Sorted(maps.Keys(changes)) {
			text += "\n  " + changes[name] + " " + name
		}
		return cmp.Or(text, " none")
	}
	next := count(red, "test fails", "tests fail") + " on today's code. Proceed to let Codey change it."
	if red == 0 {
		next = "All the tests pass on today's code, so Codey will be skipped."
	}
	if err := p.run.Do("patch", func() error {
		_, err := p.offerPatch(p.ws.Start, p.ws.Tree)
		return err
	}); err != nil {
		return err
	}
	if _, err := p.ask(run.Question{Kind: "before-code", Choices: []string{"proceed", "abort"}, HasPatch: true, Text: fmt.Sprintf(
		"No code has been touched yet.\nSpec: %s\nStories:%s\nTests:%s\n%s", p.feature.Spec(), describe(stories), describe(tests), next)}); err != nil {
		return err
	}
	if r.confirmedAt = p.nigel.attempts; red == 0 && p.codey.attempts == 0 && !p.isStale(p.codey) {
		p.codey.state = recheck
		p.tell(p.codey, run.Skipped, "the tests already pass")
	}
	return nil
}
