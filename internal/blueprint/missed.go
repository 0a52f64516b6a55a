package blueprint

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The checks here find what a writer meant as a criterion and the reader did not take for one.

// noteUnnumbered reports what is laid out like the numbered criteria around it
// but has no id, since no test would be asked for it.
func (d *document) noteUnnumbered(series string, section []block, leads []lead) {
	for i, b := range section {
		if criterionLead().MatchString(b.text) || brokenLead().MatchString(b.text) || b.step() != "" {
			continue
		}
		level, name := b.asHeading()
		opens := hasWords(slugOf(name), "rule") && series == rule || startsScenario(section[i+1:])
		if slices.ContainsFunc(leads, func(l lead) bool {
			leadLevel, _ := l.asHeading()
			return b.group != nil && b.group == l.group || opens && level > 0 && level == leadLevel
		}) {
			d.problemf("%q stands among numbered criteria but has no id: give it the next free one, as in %s, or move it", b.text, example(series))
		}
	}
}

func startsScenario(blocks []block) bool {
	return len(blocks) > 0 && blocks[0].step() == "given" || len(blocks) > 1 && blocks[0].step() == "when" && blocks[1].step() == "then"
}

// noteOrphans reports scenarios that follow the first criterion and are part of none.
func (d *document) noteOrphans(section []block, criteria []Criterion) {
	var all strings.Builder
	for _, c := range criteria {
		all.WriteString(c.Wording)
	}
	first := slices.IndexFunc(section, func(b block) bool { return criterionLead().MatchString(b.text) })
	for i := first + 1; first >= 0 && i < len(section); i++ {
		if b := section[i]; b.step() == "given" && !strings.Contains(all.String(), b.text) {
			d.problemf("%q is part of no criterion: put the next free id above it, as in %s, or move it", b.text, example(acceptance))
		}
	}
}

var (
	// An id is set off as a name by what follows it, or by standing first on its line.
	settingID  = pattern(`(?i)(?m)^\W*A\.?C` + idJoint + `(\d+) +(?-i:\p{Lu})|\bA\.?C` + idJoint + `(\d+)(?:\)?\**[:<]| [-—–] |\)?\**$)`)
	pointsAway = pattern(`(?i)\b(?:story|stories|see|per|cf)\b`)
)

// noteStrayIDs reports ids that name no criterion, as in a code block or in the middle of a heading.
func (d *document) noteStrayIDs(section []block, criteria []Criterion) {
	known := map[string]bool{}
	for _, c := range criteria {
		known[c.ID] = true
	}
	isInside := holds(section)
	for _, b := range d.blocks {
		for line := range strings.Lines(norm.NFKC.String(b.raw)) {
			line = strings.TrimSpace(line)
			for _, m := range settingID().FindAllStringSubmatch(line, -1) {
				id := normalID(acceptance, m[1]+m[2])
				if !known[id] && (isInside(b) || m[1] != "" && b.kind != code) && !pointsAway().MatchString(line) {
					known[id] = true
					d.problemf("%q has the id %s, but not as a criterion's: start a line with it, outside any code block, as in %s", line, id, example(acceptance))
				}
			}
		}
	}
}
