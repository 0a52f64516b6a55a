package blueprint

import (
	"fmt"
	"slices"
	"strings"
)

// Label is String, with the title too if the document does not show the id.
func (c Criterion) Label() string {
	if criterionLead().MatchString(c.Wording) {
		return c.String()
	}
	return c.String() + ": " + c.Title
}

// step returns the word with which a line of a scenario starts, in lower case, or "".
func (b block) step() string { return strings.ToLower(stepWord().FindString(b.text)) }

// criteriaInOrder numbers the criteria of a section whose writer did not.
// Each scenario, outermost list item, table row or heading with text under it is one.
func criteriaInOrder(section []block) (criteria []Criterion) {
	var steps []string // of the criterion being read
	for i, b := range section {
		step, isNested := b.step(), b.level > 1 && b.kind == item || b.level > 0 && b.kind == prose
		level, _ := b.asHeading()
		continues := slices.Contains(steps, "given") && step != "" && (step == "and" || step == "but" || !slices.Contains(steps, step))
		switch {
		case isNested || continues:
		case level > 0 && step == "":
			if i+1 < len(section) && (section[i+1].kind == heading || section[i+1].kind == row) {
				continue // it heads a group
			}
			criteria, steps = append(criteria, Criterion{Title: b.text}), []string{"heading"}
		case slices.Equal(steps, []string{"heading"}): // the heading names what comes first under it
			steps = nil
		case step == "given" || b.kind == item || b.kind == row || step == "when":
			criteria, steps = append(criteria, Criterion{Title: titleOf(b.text)}), nil
		}
		if n := len(criteria); n > 0 {
			criteria[n-1].ID, criteria[n-1].Wording = fmt.Sprint(acceptance, n), criteria[n-1].Wording+wordsOf(b)
		}
		if step != "" {
			steps = append(steps, step)
		}
	}
	return criteria
}

// rulesInOrder numbers the rules of a section whose writer did not.
func rulesInOrder(section []block) []Criterion {
	var rules []Criterion
	open := 0 // the level of the heading whose details are being passed over
	for _, b := range section {
		level, name := b.asHeading()
		title, slug := b.text, slugOf(name)
		switch {
		case open > 0 && (level == 0 || level > open), b.kind == item && b.level > 1:
			if n := len(rules); n > 0 {
				rules[n-1].Wording += wordsOf(b)
			}
			continue
		case level > 0 && hasWords(slug, "rules"): // heads a group of rules
			open = 0
			continue
		case level > 0 && (hasWords(slug, "examples") || hasWords(slug, "example")):
			open = level
			continue
		case level > 0:
			open = level
			title = strings.TrimPrefix(title, "Rule: ")
		case b.kind == row && (b.column("rule") >= 0 || b.group == section[0].group): // other tables illustrate
			title = plain(b.cell(max(0, b.column("rule"))))
		case b.kind != item:
			continue
		}
		if strings.ContainsFunc(placeholder().ReplaceAllString(title, ""), isAlnum) && slugOf(title) != "none" {
			rules = append(rules, Criterion{ID: fmt.Sprint(rule, len(rules)+1), Title: title, Wording: wordsOf(b)})
		}
	}
	return rules
}
