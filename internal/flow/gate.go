package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/history"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
)

// gateAbort is the reason on record for a run that the user ended at a gate.
const gateAbort = "quality_gate_abort"

func (p *pipeline) owesRating(s *stage) bool {
	return p.setup.Feedback.Enabled && s.reviews != nil && !s.rated
}

func (p *pipeline) review(s *stage, task string) *prompt.Review {
	if !p.owesRating(s) {
		return nil
	}
	return &prompt.Review{
		About: title(s.reviews.persona), Threshold: p.setup.Feedback.MinRatingThreshold, Gated: task != "rating",
		Codes: slices.Sorted(maps.Keys(p.setup.Feedback.IssueMappings)),
	}
}

// gate reads the persona's rating of the one before. If that is too low, the
// user decides, and it returns an error: whatever else was delivered is set aside.
func (p *pipeline) gate(s *stage, d *delivery) error {
	if !p.owesRating(s) {
		return nil
	}
	explanation := d.prose
	feedback, found := parseFeedback(explanation)
	for !found {
		out, again, err := p.visit(s, "rating")
		if errors.Is(err, errAgain) && !p.isStale(s) {
			continue
		} else if err != nil {
			return err
		}
		d.changes, d.problems = append(d.changes, again.changes...), append(d.problems, again.problems...)
		_, explanation, _ = agent.SplitReply(out.Text)
		if feedback, found = parseFeedback(explanation); !found {
			s.rated = true
			p.say(run.Warning, "%s gave no readable rating of %s's work when asked twice. Going on without one", title(s.persona), title(s.reviews.persona))
			return nil
		}
	}
	feedback.About = s.reviews.persona
	s.rated, s.feedback = true, &feedback
	p.ledger.update(s.names[0], func(record *history.Stage) { record.Feedback = &feedback })
	issues := cmp.Or(strings.Join(feedback.Issues, ", "), "none")
	if float64(feedback.Rating) >= p.setup.Feedback.MinRatingThreshold && feedback.Recommendation != "pause" {
		p.say(run.Note, "%s rates %s's work %d/5. Issues: %s", title(s.persona), title(feedback.About), feedback.Rating, issues)
		return nil
	}
	if err := p.setAside(s, d.changes, "what "+title(s.persona)+" did despite the gate"); err != nil {
		return err
	}
	explanation = excerpt(strings.TrimSpace(regexp.MustCompile(`(?m)^.*FEEDBACK.*$`).ReplaceAllString(explanation, "")), 20)
	return cmp.Or(p.decideAtGate(s, issues, explanation), errAgain)
}

func (p *pipeline) decideAtGate(s *stage, issues, explanation string) error {
	reviewer, author := title(s.persona), title(s.reviews.persona)
	text := fmt.Sprintf("Quality gate triggered. %s rated previous stage %d/5. Issues: %s. (review/proceed/abort)", reviewer, s.feedback.Rating, issues)
	if explanation != "" {
		text += "\n\n" + explanation + "\n"
	}
	text += fmt.Sprintf("\nOr revise, which sends the issues back to %s.", author)
	q := run.Question{Kind: "gate", Text: text, Choices: []string{"review", "proceed", "revise", "abort"}}
	answer, err := p.ask(q)
	for err == nil && answer.Text == "review" {
		var files []string
		if files, err = run.Step(p.run, "review", func() ([]string, error) {
			return slices.DeleteFunc(append(p.documents(), p.proof.files...), func(file string) bool { return !s.reviews.lane(file) }), nil
		}); err != nil {
			return err
		}
		q.Text = fmt.Sprintf("%s\n%s's work is in these files. Any edits that you make are taken up.\n  %s", text, author, strings.Join(files, "\n  "))
		answer, err = p.ask(q)
	}
	if answer.Text != "" && (err == nil || errors.Is(err, errAborted)) {
		p.ledger.gates = append(p.ledger.gates, history.Gate{
			Reviewer: s.persona, About: s.feedback.About, Rating: s.feedback.Rating, Issues: s.feedback.Issues, Decision: answer.Text, Channel: answer.Channel})
	}
	switch {
	case errors.Is(err, errAborted):
		p.ledger.failure = gateAbort
	case err == nil && answer.Text == "revise":
		p.reopen(s.reviews, fmt.Sprintf("%s rated your work %d/5, and the user asks you to revise it. Issues: %s.\n%s", reviewer, s.feedback.Rating, issues, explanation))
		s.rated, s.problem = false, ""
	case err == nil:
		s.guidance = append(s.guidance, fmt.Sprintf("You raised these issues with %s's work: %s. The user says to go on. Mark what you have to assume.", author, issues))
	}
	return err
}

// parseFeedback finds the first valid rating line in a reply's prose.
func parseFeedback(prose string) (history.Feedback, bool) {
	for _, at := range regexp.MustCompile("FEEDBACK[*_]*:[*_`\\s]*").FindAllStringIndex(prose, 10) {
		var line struct {
			Rating              float64
			Issues              []string
			Rec, Recommendation string
			Confidence          *float64
		}
		if json.NewDecoder(strings.NewReader(prose[at[1]:])).Decode(&line) != nil {
			continue
		}
		f := history.Feedback{Rating: int(line.Rating), Issues: line.Issues, Recommendation: strings.ToLower(cmp.Or(line.Recommendation, line.Rec))}
		if line.Confidence != nil && *line.Confidence >= 0 && *line.Confidence <= 1 {
			f.Confidence = line.Confidence
		}
		if float64(f.Rating) == line.Rating && f.Rating >= 1 && f.Rating <= 5 && slices.Contains([]string{"proceed", "pause", "revise"}, f.Recommendation) {
			return f, true
		}
	}
	return history.Feedback{}, false
}
