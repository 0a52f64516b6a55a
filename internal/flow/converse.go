package flow

import (
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
)

const (
	maxRounds = 3   // of questions before Alex must draft
	pageWords = 150 // which keeps a turn under 200
)

// A topic is one or more sections that the user settles together.
type topic struct {
	name       string
	headings   []string // words by which its sections are known
	isRequired bool
}

var (
	featureTopics = []topic{
		{"Intent", []string{"intent"}, true}, {"Scope", []string{"scope"}, true}, {"Actors", []string{"actors"}, true},
		{"Behaviour", []string{"behaviour", "lifecycle", "rules"}, false}, {"Dependencies", []string{"dependencies", "non-functional"}, false},
	}
	systemTopics = []topic{
		{"Purpose", []string{"purpose", "context"}, true}, {"Actors", []string{"actors", "roles"}, true},
		{"Boundaries", []string{"boundaries"}, true}, {"Rules", []string{"rules"}, false},
	}
)

// A conversation writes a spec from nothing. Alex drafts it whole, so approving
// or skipping a section needs no model.
type conversation struct {
	*dialogue
	topics    []topic
	approved  map[string]bool // by a page's text, so that a page which changes is shown again
	revisions int
}

// Converses reports which specs a new run would write in conversation.
func (o Options) Converses(hasSystemSpec, hasSpec bool) (system, feature bool) {
	isAlone := o.Request != "" && !o.Interactive || o.FromStage != "" && o.FromStage != "alex"
	return !isAlone && !hasSystemSpec, !isAlone && (o.Interactive || !hasSpec)
}

// converse writes the system spec or the feature's, with the user.
func (p *pipeline) converse(isSystem bool) error {
	c := &conversation{topics: featureTopics, approved: map[string]bool{}}
	target, extras := p.feature.Spec(), []string{p.feature.Handoff("alex")}
	opening := fmt.Sprintf("Describe **%s**. What problem does it solve, and for whom?", p.feature.Slug)
	if isSystem {
		c.topics, target, extras = systemTopics, blueprint.SystemSpec, nil
		opening = "This project has no system specification, so that comes first. Describe the system. What is it for, and who uses it?"
	} else if p.setup.HasSpec {
		opening = fmt.Sprintf("**%s** has a spec, and we will start from it. Describe what you want it to say.", p.feature.Slug)
	}
	c.dialogue = p.newDialogue("converse", target, extras, func(t *prompt.Task) {
		p.alexReads(t)
		t.DraftSystemSpec, t.MayAsk = isSystem, c.rounds < maxRounds
	})
	c.talker.flow, c.validate = "converse", c.check
	began := p.run.Now()
	p.run.Conversing = true

	description := p.opts.Request
	if isSystem || description == "" {
		answer, err := p.ask(run.Question{Kind: "describe", Open: true, Choices: []string{"/abort"}, Text: "**Alex:** " + opening})
		if err != nil {
			return err
		}
		description = answer.Text
	}
	c.hear("The user describes it:\n%s", description)
	err := c.redraft("thinking it over", "")
	for isApproved := false; err == nil && !isApproved; {
		isApproved, err = c.turn()
	}
	p.ledger.conversed(c.questions, c.revisions, p.run.Now().Sub(began))
	if err != nil {
		return err
	}
	p.run.Conversing = false
	draft := blueprint.SplitDraft(c.draft)
	draft.Head = strings.TrimLeft(strings.TrimRight(draft.Head, "\n")+"\n\n> Created via interactive session.\n\n", "\n")
	if c.draft = draft.String(); !isSystem {
		c.extras[extras[0]] = c.handoff()
	}
	return c.publishDraft()
}

func (c *conversation) check(text string) (err error) {
	if _, err = blueprint.ParseSpec(text); c.target == blueprint.SystemSpec {
		err = blueprint.CheckSystemSpec(text)
	}
	for _, t := range c.topics {
		if t.isRequired && len(c.sections(text, t)) == 0 && err == nil {
			err = fmt.Errorf(`a "## %s" section is missing`, t.name)
		}
	}
	return err
}

// sections returns a topic's part of a document. A section belongs to the first topic that knows it.
func (c *conversation) sections(text string, t topic) []blueprint.Section {
	return slices.DeleteFunc(blueprint.SplitDraft(text).Sections, func(s blueprint.Section) bool {
		i := slices.IndexFunc(c.topics, func(t topic) bool { return s.Is(t.headings...) })
		return i < 0 || c.topics[i].name != t.name
	})
}

func (c *conversation) pages(t topic) []string {
	if sections := c.sections(c.draft, t); len(sections) > 0 {
		return blueprint.Pages(blueprint.Draft{Sections: sections}.String(), pageWords)
	}
	return nil
}

// pending is the index of a topic's first page that awaits the user, or -1.
func (c *conversation) pending(t topic) int {
	return slices.IndexFunc(c.pages(t), func(page string) bool { return !c.approved[page] })
}

func (c *conversation) progress() string {
	var marks []string
	for _, t := range c.topics {
		switch sections := c.sections(c.draft, t); {
		case len(sections) == 0:
		case c.pending(t) >= 0:
			marks = append(marks, "○\u00a0"+t.name)
		case strings.TrimSpace(sections[0].Body) == "TBD":
			marks = append(marks, "–\u00a0"+t.name+" (TBD)")
		default:
			marks = append(marks, "✓\u00a0"+t.name)
		}
	}
	return strings.Join(marks, "  ")
}

// turn shows the next page, or else the summary, and does what the user says.
func (c *conversation) turn() (isApproved bool, err error) {
	i := slices.IndexFunc(c.topics, func(t topic) bool { return c.pending(t) >= 0 })
	if i < 0 {
		return c.finalTurn()
	}
	t := c.topics[i]
	pages, at := c.pages(t), c.pending(t)
	part := ""
	if len(pages) > 1 {
		part = fmt.Sprintf(", part %d of %d", at+1, len(pages))
	}
	text := fmt.Sprintf("%s\n\n%s%s\n\n**%s**%s: is this right? Approve it, or say what to change.", c.progress(), c.conflicts(), pages[at], t.name, part)
	c.remarks = ""
	answer, err := c.show(run.Question{Kind: "section", Text: text, Choices: []string{"/approve", "/change", "/skip", "/restart", "/edit", "/done", "/abort"}})
	switch {
	case err != nil || answer == "/edit":
	case answer == "/approve":
		c.approved[pages[at]] = true
	case answer == "/skip":
		c.skip(t)
	case answer == "/done":
		c.finishEarly()
	case answer == "/restart":
		c.hear("The user wants the %s section written again from scratch. It has been cleared.", t.name)
		c.fill(t, "(cleared)")
		err = c.revise()
	default:
		err = c.change(answer, "the "+t.name+" section")
	}
	return false, err
}

func (c *conversation) change(request, where string) error {
	if request = strings.TrimSpace(strings.TrimPrefix(request, "/change")); request == "" || strings.EqualFold(request, "no") {
		answer, err := c.ask(run.Question{Kind: "change", Open: true, Choices: []string{"/abort"}, Text: "**Alex:** What should change in " + where + "?"})
		if err != nil {
			return err
		}
		request = answer.Text
	}
	c.hear("About %s, the user says:\n%s", where, request)
	return c.revise()
}

func (c *conversation) revise() error {
	c.revisions++
	return c.redraft("revising the draft", c.draft)
}

func (c *conversation) fill(t topic, body string) {
	sections := c.sections(c.draft, t)
	for i := range sections {
		sections[i].Body = body
	}
	c.draft = blueprint.SplitDraft(c.draft).Merge(blueprint.Draft{Sections: sections}).String()
}

// skip marks what the user has not approved of a topic as TBD.
func (c *conversation) skip(t topic) {
	approved := strings.Join(slices.DeleteFunc(c.pages(t), func(page string) bool { return !c.approved[page] }), "\n")
	for _, s := range c.sections(c.draft, t) {
		if slices.ContainsFunc(strings.Split(s.Body, "\n"), func(line string) bool { return !strings.Contains(approved, line) }) {
			c.draft = blueprint.SplitDraft(c.draft).Merge(blueprint.Draft{Sections: []blueprint.Section{{Heading: s.Heading, Body: "TBD"}}}).String()
		}
	}
	for _, page := range c.pages(t) {
		c.approved[page] = true
	}
}

func (c *conversation) finishEarly() {
	var unsettled []string
	for _, t := range c.topics {
		if t.isRequired && c.pending(t) >= 0 {
			unsettled = append(unsettled, t.name)
		}
	}
	if len(unsettled) > 0 {
		c.notice = "Not done yet. Approve or skip these first: " + strings.Join(unsettled, ", ") + "."
		return
	}
	for _, t := range c.topics {
		c.skip(t)
	}
}

func (c *conversation) finalTurn() (isApproved bool, err error) {
	var impact, rest []string
	for _, s := range blueprint.SplitDraft(c.draft).Sections {
		if s.Is("impact") {
			impact = append(impact, blueprint.Pages(s.Heading+s.Body, 50)[0]+"\n\n")
		}
		if !slices.ContainsFunc(c.topics, func(t topic) bool { return s.Is(t.headings...) }) {
			rest = append(rest, strings.Trim(s.Heading, "#0123456789. \n"))
		}
	}
	text := c.progress() + "\n\n" + c.conflicts() + strings.Join(impact, "")
	if assumed := assumptions(c.draft); len(assumed) > 0 {
		text += fmt.Sprintf("Alex made %s:\n\n%s\n\n", count(len(assumed), "assumption", "assumptions"), blueprint.Pages("- "+strings.Join(assumed, "\n- "), 80)[0])
	}
	if len(rest) > 0 {
		text += "The draft also has: " + strings.Join(rest, "; ") + ".\n\n"
	}
	answer, err := c.show(run.Question{Kind: "final", Choices: []string{"/approve", "/change", "/edit", "/done", "/abort"},
		Text: text + "Approve it to write `" + c.target + "`, or say what to change."})
	switch {
	case err != nil || answer == "/edit":
		return false, err
	case answer != "/approve" && answer != "/done":
		return false, c.change(answer, "the whole draft")
	}
	if invalid := c.check(c.draft); invalid != nil {
		c.notice = "The draft cannot be written yet: " + invalid.Error()
	}
	return c.notice == "", nil
}

// handoff is Alex's, with what only the engine knows. If he drafted none, it is the least that will do.
func (c *conversation) handoff() string {
	text := c.extras[c.feature.Handoff("alex")]
	if _, err := blueprint.ParseHandoff(text); err != nil {
		text = fmt.Sprintf("## Handoff Summary\n**For:** Cass\n**Feature:** %s\n\n### Key Decisions\n- The user approved the spec section by section.\n\n"+
			"### Files Created\n- %s\n\n### Open Questions\nSee the spec's assumptions.\n\n### Critical Context\n", c.feature.Slug, c.target)
	}
	return fmt.Sprintf("%s\n\nWritten in conversation, in %s: %s, %s and %s. The spec decides where it differs from this note; what it marks TBD is open.\n",
		strings.TrimRight(text, "\n"), c.ledger.conversationTime(), count(len(blueprint.SplitDraft(c.draft).Sections), "section", "sections"),
		count(c.questions, "question", "questions"), count(c.revisions, "revision", "revisions"))
}
