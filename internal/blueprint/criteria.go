package blueprint

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Criterion is something that a test must prove: an acceptance criterion of
// a story, or a rule of the spec.
type Criterion struct {
	Story string `json:"story,omitempty"` // the file name without story- and .md; empty for a rule
	ID    string `json:"id"`              // AC-1 or R1
	Title string `json:"title,omitempty"`
	// Wording is all its words without their layout, to tell when it has changed.
	Wording string `json:"wording,omitempty"`
}

func (c Criterion) String() string { return strings.TrimSpace(c.Story + " " + c.ID) }

// The two series of ids, by their prefix.
const (
	acceptance = "AC-"
	rule       = "R"
)

const idJoint = `[\p{Pd}−_. #]{0,2}`

// criterionID captures an id's word, its number, and any suffix that spoils it (AC-1.2, R3b).
const criterionID = `(AC|acceptance criteri(?:on|a)|criterion|rule(?: R)?|R)` + idJoint + `(\d+)((?:\.\d+|[a-z])*)`

var (
	// Before the id may come a tick box, an emoji or a heading's own number.
	criterionLead = pattern(`(?i)^(?:\[x\]|[^\pL])*` + criterionID + `(.*)`)
	// An id with no plain number: AC-X, AC-PII-1, "AC:".
	brokenLead = pattern(`^[^\pL]*(?:(AC)(?: ?:|[-–_][A-Z?#]+(?:[^\pL]|$))|(R)-[A-Z]+-?\d)`)
	separator  = pattern(`^[\])]? ?(?:[:|—–]|[-.)] |$)`)
	stepWord   = pattern(`(?i)^(given|when|then|and|but)\b`)
	userStory  = pattern(`(?i)\bas (?:an?|the) .*\bI(?: want| need| can| would|.d like)\b`)
)

// seriesOf returns the prefix of the ids that word introduces.
func seriesOf(word string) string {
	if strings.HasPrefix(strings.ToUpper(word), rule) {
		return rule
	}
	return acceptance
}

func normalID(word, number string) string {
	return seriesOf(word) + cmp.Or(strings.TrimLeft(number, "0"), "0")
}

// StoryName is a story file's name without story- and .md.
func StoryName(file string) string {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if prefix, rest, ok := strings.Cut(name, "-"); ok && strings.EqualFold(prefix, "story") {
		return rest
	}
	return name
}

// ParseStory returns the acceptance criteria of the story in a file.
func ParseStory(file, text string) ([]Criterion, error) {
	d := parse(text)
	criteria := d.acceptanceCriteria()
	if !d.has("user-story") && !userStory().MatchString(joinText(d.blocks)) {
		d.problemf(`the user story is missing: add "## User story" and under it "As a <role>, I want <goal>, so that <benefit>"`)
	}
	if len(criteria) == 0 {
		d.problemf(`there is no acceptance criterion: under "## Acceptance criteria", write each as %s followed by Given, When and Then bullets`, example(acceptance))
	}
	for i := range criteria {
		criteria[i].Story = StoryName(file)
	}
	return criteria, d.err()
}

func (d *document) acceptanceCriteria() []Criterion {
	section := d.section("acceptance", "criteria")
	hasSection := len(section) > 0
	if !hasSection {
		section = d.blocks
	}
	criteria := d.numbered(acceptance, section, d.blocks)
	switch {
	case len(d.problems) > 0: // whatever seems to be missed may follow from those
		return criteria
	case hasSection && len(criteria) > 0:
		d.noteOrphans(section, criteria)
	case hasSection:
		criteria = criteriaInOrder(section)
	}
	d.noteStrayIDs(section, criteria)
	return criteria
}

func joinText(blocks []block) string {
	var all strings.Builder
	for _, b := range blocks {
		all.WriteString(b.text + " ")
	}
	return all.String()
}

func example(series string) string { return fmt.Sprintf(`"**%s1 — title**"`, series) }

// A lead is a block that starts with an id.
type lead struct {
	Criterion
	block
	// Of several blocks that start with one id, the weightiest defines it and the others refer to it.
	weight int
	at     int // its place among the blocks
}

// numbered returns the criteria of a series that blocks define. Section is the
// part of blocks where they are expected.
func (d *document) numbered(series string, section, blocks []block) []Criterion {
	var leads []lead
	top, isInside := map[string]int{}, holds(section)
	for i, b := range blocks {
		if l, ok := d.readLead(series, b, isInside(b)); ok {
			l.at = i
			leads = append(leads, l)
			top[l.ID] = max(top[l.ID], l.weight)
		}
	}
	leads = slices.DeleteFunc(leads, func(l lead) bool { return l.weight < top[l.ID] })
	var criteria []Criterion
	for _, l := range leads {
		if i := slices.IndexFunc(criteria, func(c Criterion) bool { return c.ID == l.ID }); i >= 0 {
			d.problemf("%s is defined twice, as %q and %q: give each its own number", l.ID, criteria[i].Title, l.Title)
			continue
		}
		l.Wording = l.wording(blocks, leads)
		criteria = append(criteria, l.Criterion)
	}
	d.noteUnnumbered(series, section, leads)
	return criteria
}

// wording is the lead's words and those under it, up to the next criterion or section.
func (l lead) wording(blocks []block, leads []lead) string {
	end := l.at + 1
	for ; end < len(blocks) && l.kind != row; end++ {
		isSubheading := l.kind == heading && blocks[end].level > l.level
		if blocks[end].kind == heading && !isSubheading || slices.ContainsFunc(leads, func(next lead) bool { return next.at == end }) {
			break
		}
	}
	return wordsOf(blocks[l.at:end]...)
}

func wordsOf(blocks ...block) (words string) {
	for _, b := range blocks {
		words += cmp.Or(b.text, b.raw) + " "
	}
	return words
}

func (d *document) readLead(series string, b block, inside bool) (lead, bool) {
	label, _ := b.label()
	marked := label != "" || b.kind == heading
	m := criterionLead().FindStringSubmatch(b.text)
	if m == nil || seriesOf(m[1]) != series || m[3] != "" {
		broken := brokenLead().FindStringSubmatch(b.text)
		alike := m != nil && seriesOf(m[1]) == series || broken != nil && seriesOf(broken[1]+broken[2]) == series
		if alike && (inside || marked) {
			d.problemf("%q has an id that cannot be read: use a whole number, as in %s", b.text, example(series))
		}
		return lead{}, false
	}
	l := lead{block: b, Criterion: Criterion{ID: normalID(m[1], m[2]), Title: titleOf(m[4])}}
	if own := criterionLead().FindStringSubmatch(label); own != nil && b.kind != row {
		l.Title = cmp.Or(titleOf(own[4]), l.Title)
	}
	defines := marked || b.kind == row || separator().MatchString(m[4])
	switch {
	case b.kind == heading || defines && inside:
		l.weight = 3
	case defines:
		l.weight = 2
	case inside:
		l.weight = 1
	}
	return l, l.weight > 0
}

// titleOf tidies what follows an id. Of a table row it keeps one cell.
func titleOf(rest string) string {
	title, _, _ := strings.Cut(strings.TrimLeft(rest, " :|—–-.)]"), " | ")
	return strings.TrimRight(title, " :|")
}
