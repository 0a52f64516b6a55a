package verify

import (
	"slices"

	"murmur8/internal/blueprint"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/testrun"
)

// NoTest is the outcome of a criterion that no test is mapped to.
const NoTest proof.Outcome = "no test"

// judge holds a feature's criteria against the run.
func (p *project) judge(f *feature) {
	f.claims, _ = proof.Locate(f.rows, p.sources(f.files))
	f.claims = proof.Recheck(f.claims, p.green)
	for i, c := range f.claims {
		if by := p.supersededBy(f, c); by != "" && (c.After == proof.Missing || c.After == proof.Skipped) {
			f.claims[i].After = proof.Retired
			f.note("Superseded by "+by, c.ID)
		}
	}
	f.fillRows()

	failing := map[proof.Outcome][]string{}
	for _, c := range f.claims {
		failing[c.After] = append(failing[c.After], c.ID)
	}
	for _, row := range f.Rows {
		if row.Test == "" {
			failing[row.After] = append(failing[row.After], row.Criterion)
		}
	}
	f.problem("Failing", slices.Concat(failing[proof.Failed], failing[proof.ExitedBad])...)
	f.problem("Does not build", failing[proof.NotBuilt]...)
	f.note("To check by hand, and not proven", failing[proof.Manual]...)
	f.note("Judged by the exit code only", failing[proof.ExitedWell]...)
	f.note("Changed since the evidence, and judged as it is now", f.Changed...)
	if !f.isStrict {
		p.judgeLeniently(f, failing)
		return
	}
	f.problem("Skipped", failing[proof.Skipped]...)
	f.problem("Missing", failing[proof.Missing]...)
	f.problem("Criteria with no test", failing[NoTest]...)
	f.note("Built without a test suite, so never tested", failing[proof.Unproven]...)
	if f.Problems = append(f.Problems, f.flaws...); len(f.mappings) == 0 {
		f.Problems = append(f.Problems, "Its documents hold no criterion. Restore them from git.")
	}
	var neverSeen []string
	for _, row := range f.recorded(func(row proof.RecordRow) bool { return row.IsNeverSeen && p.Base == "" && !p.Strength }) {
		neverSeen = lists.AppendNew(neverSeen, row.TestID)
	}
	f.note("The evidence has these as never seen failing on running code", neverSeen...)
	switch {
	case !slices.ContainsFunc(f.claims, func(c proof.Claim) bool { return c.After.IsGreen() && !slices.Contains(neverSeen, c.ID) }):
		f.Status = Unproven
	case len(f.Changed) > 0:
		f.Status = Changed
	default:
		f.Status = Holds
	}
}

// judgeLeniently fails a feature without evidence only on what is sure: a test of its own that does not pass.
func (p *project) judgeLeniently(f *feature, failing map[proof.Outcome][]string) {
	if len(f.rows)+len(f.files) == 0 {
		f.Status, f.Rows = NotBuilt, nil
		return
	}
	f.Status = Unproven
	f.problem("Skipped", failing[proof.Skipped]...)
	var others []string
	for _, test := range p.green.Tests {
		isMapped := slices.ContainsFunc(f.claims, func(c proof.Claim) bool { return slices.Contains(c.Names, test.Name) })
		if test.Status == testrun.Failed && slices.Contains(f.files, test.File) && !isMapped {
			others = append(others, test.Name)
		}
	}
	f.problem("Other tests of its files fail", others...)
	f.Notes = append(f.Notes, "It has no evidence, as murmur8 did not see it being built.")
	f.note("No test file named feature_"+f.Slug+" has these ids", failing[proof.Missing]...)
	f.note("Criteria with no test", failing[NoTest]...)
}

func (f *feature) fillRows() {
	f.Rows = nil
	for _, m := range f.mappings {
		row := Row{Criterion: m.Criterion.String(), Title: m.Criterion.Title, After: NoTest}
		claims := proof.ClaimsOf(m, f.claims)
		for _, c := range claims {
			row.Test, row.Files, row.Before, row.After = c.ID, c.Files, c.Before, c.After
			f.Rows = append(f.Rows, row)
		}
		if len(claims) > 0 {
			continue
		}
		// Only the evidence says that the user agreed to do without a test.
		for _, was := range f.recorded(func(r proof.RecordRow) bool { return r.Criterion.String() == row.Criterion }) {
			if was.After == proof.Manual && m.IsManual() || was.After == proof.Unproven && len(f.rows) == 0 {
				row.After = was.After
			}
		}
		f.Rows = append(f.Rows, row)
	}
}

// supersededBy names the feature whose evidence retires a claim's test, with its reason.
func (p *project) supersededBy(f *feature, c proof.Claim) string {
	if c.After.IsGreen() {
		return ""
	}
	for _, other := range p.all {
		if other == f || other.record == nil {
			continue
		}
		for _, old := range other.record.Superseded {
			isIt := blueprint.MentionsID(old.Test, c.ID) || len(f.recorded(func(r proof.RecordRow) bool { return r.TestID == c.ID && r.Name == old.Test })) > 0
			if isIt && (old.Where == "" || slices.Contains(f.files, old.Where)) {
				return other.Slug + " (" + old.Reason + ")"
			}
		}
	}
	return ""
}
