package flow

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/testrun"
)

func (p *pipeline) commitMessage(e proof.Evidence) string {
	subject, lineage := "feat("+p.feature.Slug+"): Add "+p.feature.Slug+" feature", ""
	body := e.Summary() + ".\nSee " + p.feature.Evidence()
	if r := p.refinement; r != nil {
		subject, lineage = "refine("+p.feature.Slug+"): "+r.subject, "parentRunId: "+cmp.Or(plain.OneLine(r.ParentRunID), "null")+"\n"
	}
	if p.bug != nil {
		subject, body = "fix: "+p.bug.subject, inlineEvidence(e, p.proof.green)
	}
	if p.opts.Issue > 0 {
		body += fmt.Sprintf("\n\nCloses #%d", p.opts.Issue)
	}
	var authors []string
	for i, s := range []*stage{p.alex, p.cass, p.nigel, p.codey} {
		if !s.isSkipped && (s != p.nigel || len(p.proof.files) > 0) {
			authors = append(authors, []string{"spec", "stories", "tests", "code"}[i]+" by "+title(s.persona))
		}
	}
	return p.run.Secrets.Mask(fmt.Sprintf("%s\n\n%s\n\n%s.\n\n%sCo-Authored-By: murmur8 <murmur8@noreply.invalid>\n%s: %s\n%s: %s\n",
		subject, body, title(strings.Join(authors, ", ")), lineage, FeatureTrailer, p.feature.Slug, runTrailer, p.run.ID))
}

// inlineEvidence is the evidence of a change that has no folder to keep it in.
func inlineEvidence(e proof.Evidence, green testrun.Report) string {
	var tests, notes []string
	for _, c := range e.Verdict.Claims {
		for _, label := range c.Labels(green) {
			tests = append(tests, plain.OneLine(fmt.Sprintf("%s: %s, then %s", label, c.Before, c.After)))
		}
	}
	for _, old := range e.Superseded {
		notes = append(notes, "Superseded: "+old.Test+". "+old.Reason)
	}
	for _, finding := range e.Review {
		notes = append(notes, "Review: "+finding)
	}
	lines := []string{fmt.Sprintf("%s under `%s`, locked in between:", e.Summary(), plain.OneLine(e.Command)), bullets(tests), ""}
	if !green.ExitOnly {
		lines = append(lines, fmt.Sprintf("Tests that passed before and still do: %d.", e.Verdict.Kept))
	}
	for _, note := range append(notes, e.Weaknesses()...) {
		lines = append(lines, plain.OneLine(note))
	}
	return strings.Join(lines, "\n")
}

// asSubject makes a person's or an agent's words fit for a commit's first line.
func (p *pipeline) asSubject(text string) string {
	// A secret is masked while it is whole, and the kind of commit is ours to add.
	text = regexp.MustCompile(`(?i)^[# ]*((fix|feat|refine)(\(.*?\))?: )?`).ReplaceAllString(plain.OneLine(p.run.Secrets.Mask(plain.FirstLine(text))), "")
	short := fmt.Sprintf("%.60s", text)
	if at := strings.LastIndex(short, " "); at > 0 && short != text && text[len(short)] != ' ' {
		short = short[:at]
	}
	return strings.TrimRight(short, " .,")
}
