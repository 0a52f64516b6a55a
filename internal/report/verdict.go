package report

import (
	"slices"

	"murmur8/internal/proof"
)

// A Verdict is what the evidence says of one criterion.
type Verdict int

const (
	redToGreen Verdict = iota
	stillGreen
	neverSeen
	manual
	unproven
)

func (v Verdict) String() string {
	return [...]string{"red to green", "passed before and after", "never seen failing", "manual", "unproven"}[v]
}

// Class picks the verdict's colour.
func (v Verdict) Class() string { return [...]string{"good", "held", "bad", "warn", "none"}[v] }

func verdictOf(rows []proof.RecordRow) Verdict {
	switch {
	case slices.ContainsFunc(rows, func(r proof.RecordRow) bool { return r.After == proof.Manual }):
		return manual
	case len(rows) == 0 || slices.ContainsFunc(rows, func(r proof.RecordRow) bool { return !r.IsGreen() }):
		return unproven
	case slices.ContainsFunc(rows, proof.RecordRow.IsRedToGreen):
		return redToGreen
	case slices.ContainsFunc(rows, func(r proof.RecordRow) bool { return r.IsNeverSeen }):
		return neverSeen
	}
	return stillGreen
}

// A Tally counts criteria by verdict.
type Tally [unproven + 1]int

// Green counts the criteria whose tests passed.
func (t Tally) Green() int { return t[redToGreen] + t[stillGreen] + t[neverSeen] }

// Total counts all criteria.
func (t Tally) Total() int { return t.Green() + t[manual] + t[unproven] }

// A Status sums up a feature.
type Status struct{ Label, Class string }

var (
	statusProven   = Status{"Proven", "good"}
	statusPassing  = Status{"Passing", "held"}
	statusPartial  = Status{"Partly proven", "warn"}
	statusEdited   = Status{"Edited since", "warn"}
	statusUnproven = Status{"Unproven", "none"}
)

// Status is the weakest thing that is true of the feature.
func (f *Feature) Status() Status {
	switch {
	case f.Tally.Green() == f.Tally[neverSeen]:
		return statusUnproven
	case len(f.Edited) > 0:
		return statusEdited
	case f.Tally.Green() < f.Tally.Total() || f.Tally[neverSeen] > 0:
		return statusPartial
	case f.Tally[redToGreen] == 0:
		return statusPassing
	}
	return statusProven
}
