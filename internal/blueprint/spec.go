package blueprint

import (
	"fmt"
	"slices"
	"strings"
)

// A Spec is what the engine needs from a feature specification.
type Spec struct {
	FeatureID string
	Title     string
	Rules     []Criterion
}

var titlePrefix = pattern(`(?i)^feature(?: spec(?:ification)?)? ?[-—–:]+ `)

// ParseSpec reads a feature specification. It returns what it could read even with an error.
func ParseSpec(text string) (Spec, error) {
	d := parse(text)
	spec := Spec{FeatureID: FeatureID(text)}
	if i := slices.IndexFunc(d.blocks, func(b block) bool { return b.kind == heading }); i >= 0 {
		if title := d.blocks[i].text; i == d.title() || titlePrefix().MatchString(title) {
			spec.Title = titlePrefix().ReplaceAllString(title, "")
		}
	}
	d.require(`"## Feature Intent", saying why the feature exists`, "intent")
	d.require(`"## Scope", saying what is in and out of scope`, "scope")
	ruleNames, behaviourNames := []string{"rules", "decision-logic"}, []string{"behaviour", "behavior", "behaviours", "behaviors"}
	rules, behaviour := d.section(ruleNames...), d.section(behaviourNames...)
	if len(rules) > 0 {
		if spec.Rules = d.numbered(rule, rules, rules); spec.Rules == nil {
			spec.Rules = rulesInOrder(rules)
		}
	} else {
		spec.Rules = d.numbered(rule, behaviour, behaviour)
	}
	if len(spec.Rules) == 0 {
		d.require(`"## Behaviour Overview", or "## Rules" with each rule written as `+example(rule), append(behaviourNames, ruleNames...)...)
	}
	return spec, d.err()
}

// CheckSystemSpec reports the required sections that a system specification lacks.
func CheckSystemSpec(text string) error {
	d := parse(text)
	d.require(`"## Purpose & Intent", saying what the system is for`, "purpose")
	d.require(`"## Actors & Roles", saying who uses it`, "actors", "roles")
	d.require(`"## System Boundaries", saying what is in and out of scope`, "boundaries", "boundary")
	return d.err()
}

const (
	technicalWords  = "refactor token performance module internal infrastructure optimization extract compress cache schema validation helper utility config"
	userFacingWords = "user customer ui screen journey flow experience interface form button login signup dashboard notification email"
)

// Classify reports whether a spec is technical, and so needs no stories: that
// is when its technical words outnumber its user-facing ones.
func Classify(specText string) (technical bool, reason string) {
	counts := map[string]int{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(specText), func(r rune) bool { return !isAlnum(r) && r != '_' }) {
		counts[word]++
	}
	total := func(words string) (n int) {
		for word := range strings.FieldsSeq(words) {
			n += counts[word]
		}
		return n
	}
	inward, outward := total(technicalWords), total(userFacingWords)
	return inward > outward, fmt.Sprintf("%d technical and %d user-facing words", inward, outward)
}

// MentionsBusinessContext reports whether a spec cites the business context.
func MentionsBusinessContext(specText string) bool {
	return strings.Contains(specText, BusinessContext) || strings.Contains(specText, "business_context/")
}
