package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// In a refinement, Cass and Nigel change only what is affected. What changed
// must be what their notes list, and the rest must stay as it was.

// differences says of each key that differs whether it was added, modified or removed.
func differences(before, after map[string]string) map[string]string {
	changes := map[string]string{}
	for name, text := range after {
		if old, existed := before[name]; !existed {
			changes[name] = "added"
		} else if old != text {
			changes[name] = "modified"
		}
	}
	for name := range before {
		if _, exists := after[name]; !exists {
			changes[name] = "removed"
		}
	}
	return changes
}

// reconcile compares what changed with what a note lists. It returns the problems, and the changes that are not listed.
func reconcile(note string, changes map[string]string, listings map[string]blueprint.Listing) (problems, unlisted []string) {
	var untouched []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if !listings[name].AllowsChange() {
			unlisted = append(unlisted, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listings)) {
		if listings[name] == blueprint.ListedChanged && changes[name] == "" {
			untouched = append(untouched, name)
		}
	}
	if len(unlisted) > 0 {
		problems = append(problems, "These changed, but "+note+" does not list them as changed: "+proof.Sample(unlisted)+". Leave what is not affected exactly as it was.")
	}
	if len(untouched) > 0 {
		problems = append(problems, note+" lists these, but they have not changed: "+proof.Sample(untouched)+". Change them, or correct the list.")
	}
	return problems, unlisted
}

type storyChanges struct {
	storyFacts
	Changes  map[string]string
	Unlisted []string
}

func (p *pipeline) refiningCass() *stage {
	s := p.cassStage()
	s.template, s.activity = "refine-cass", "updating the stories"
	ownLane := s.lane
	s.lane = func(path string) bool { return ownLane(path) || path == p.feature.StoryChanges() }
	s.task = func(t *prompt.Task) {
		t.Diff, t.Required = p.specDiff(), []string{p.feature.StoryChanges(), p.feature.Spec()}
	}
	s.check = func() (summary, problem string, err error) {
		facts, err := run.Step(p.run, "check-stories", func() (storyChanges, error) { return p.readStoryChanges(), nil })
		if p.stories, p.refinement.storyChanges = facts.Criteria, facts.Changes; err != nil {
			return "", "", err
		}
		unlisted, _ := lists.Partition(s.unfinished, func(c git.Change) bool { return slices.Contains(facts.Unlisted, c.Path()) })
		return count(len(facts.Changes), "story", "stories") + " changed", strings.Join(facts.Problems, "\n"), p.setAside(s, unlisted, "changes to stories that are not listed")
	}
	return s
}

func (p *pipeline) readStoryChanges() (facts storyChanges) {
	before, after := p.refinement.Stories, map[string]string{}
	for _, file := range p.storyFiles() {
		after[file], _ = p.read(file)
		var problems []string
		facts.Criteria = append(facts.Criteria, p.criteriaIn(file, &problems)...)
		// A story that nobody touched is not held to a shape that it never had.
		if after[file] != before[file] {
			facts.Problems = append(facts.Problems, problems...)
		}
	}
	facts.Changes = differences(before, after)
	note, _ := p.read(p.feature.StoryChanges())
	listings := blueprint.Listings(note, lists.AppendNew(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))...), blueprint.MentionsStory)
	for file := range facts.Changes {
		if p.ws.WasEdited(file) {
			listings[file] = blueprint.Mentioned
		}
	}
	problems, unlisted := reconcile("story-changes.md", facts.Changes, listings)
	facts.Problems, facts.Unlisted = append(facts.Problems, problems...), unlisted
	return facts
}

// changedCriteria says of each criterion whose words differ whether it was added, modified or removed.
func (p *pipeline) changedCriteria() map[string]string {
	wordings := func(criteria []blueprint.Criterion) map[string]string {
		byName := map[string]string{}
		for _, c := range criteria {
			byName[c.String()] = c.Wording
		}
		return byName
	}
	return differences(wordings(p.refinement.Criteria), wordings(p.criteria()))
}

type testChanges struct {
	coverage
	Changes map[string]string // by test id or, for shared code, by file
	Note    string
}

func (p *pipeline) refiningNigel() *stage {
	s := p.nigelStage()
	s.names, s.template, s.activity = []string{"nigel-tests"}, "refine-nigel", "updating the tests"
	ownLane, ownTask := s.lane, s.task
	s.lane = func(path string) bool { return ownLane(path) || path == p.feature.TestChanges() }
	// His note may be the last refinement's, word for word, and so show as no change.
	accept, isNoteDelivered := s.accept, false
	s.accept = func(d delivery) (string, error) {
		isNoteDelivered = isNoteDelivered || slices.Contains(d.delivered, p.feature.TestChanges())
		return accept(d)
	}
	s.task = func(t *prompt.Task) {
		ownTask(t)
		t.Diff, t.Criteria = p.specDiff(), nil
		if !p.cass.isSkipped {
			t.Required = append([]string{p.feature.StoryChanges()}, t.Required...)
		}
		changed := p.changedCriteria()
		for _, name := range slices.Sorted(maps.Keys(changed)) {
			t.Criteria = append(t.Criteria, name+" was "+changed[name])
		}
	}
	var facts testChanges
	s.check = func() (summary, problem string, err error) {
		facts, err = run.Step(p.run, "check-coverage", func() (testChanges, error) { return p.readTestChanges(isNoteDelivered), nil })
		if p.proof.files, p.proof.mappings = facts.Files, facts.Mappings; err != nil || len(facts.Problems) > 0 {
			return "", strings.Join(facts.Problems, "\n"), err
		}
		// What was changed or removed, and said so, no longer has to pass as it did.
		p.proof.leavesBaseline = func(test testrun.Test) bool {
			groups := strings.Split(test.Name, " > ")
			isNamed := facts.Changes[test.File] != "" && strings.Contains(facts.Note, groups[len(groups)-1])
			return (test.File == "" || slices.Contains(p.proof.adopted, test.File)) &&
				(isNamed || slices.ContainsFunc(slices.Collect(maps.Keys(facts.Changes)), func(id string) bool { return blueprint.MentionsID(test.Name, id) }))
		}
		if problem, err = p.approveManual(); err == nil && problem == "" {
			problem, err = p.showRed(facts.Claims)
		}
		return count(len(facts.Changes), "change", "changes") + ", " + count(proof.CountRed(p.proof.Claims), "test", "tests") + " red", problem, err
	}
	s.then = func() error {
		return p.pauseBeforeCode(p.refinement.storyChanges, facts.Changes, proof.CountRed(p.proof.Claims))
	}
	return s
}

func (p *pipeline) readTestChanges(isNoteDelivered bool) (c testChanges) {
	r := p.refinement
	sources := p.testSources(&c.coverage)
	c.Note, _ = p.read(p.feature.TestChanges())
	if !isNoteDelivered && p.ws.Owner(p.feature.TestChanges()) == "" && !p.ws.WasEdited(p.feature.TestChanges()) {
		c.Problems = append(c.Problems, p.feature.TestChanges()+" is missing for this refinement. If no test has to change, say so there.")
	}
	testSpec, _ := p.read(p.feature.TestSpec())
	rows, invalid := blueprint.ParseTestSpec(testSpec)
	if invalid != nil && p.ws.Owner(p.feature.TestSpec()) != "" {
		c.Problems = append(c.Problems, p.feature.TestSpec()+": "+invalid.Error())
	}
	var ids []string
	for _, row := range slices.Concat(r.Rows, rows) {
		if !row.IsManual() {
			ids = lists.AppendNew(ids, row.TestID)
		}
	}
	casesBefore, sharedBefore := proof.Cases(r.TestSources, ids)
	cases, shared := proof.Cases(sources, ids)
	c.Changes = differences(casesBefore, cases)
	listings := blueprint.Listings(c.Note, ids, blueprint.MentionsID)
	for file := range r.TestSources {
		if len(proof.Weakenings(sharedBefore[file], shared[file])) > 0 {
			if c.Changes[file] = "modified"; strings.Contains(c.Note, path.Base(file)) {
				listings[file] = blueprint.Mentioned
			}
		}
	}
	// The user's own edits need no note.
	if len(p.proof.userEdited) == 0 {
		problems, _ := reconcile("test-changes.md", c.Changes, listings)
		c.Problems = append(c.Problems, problems...)
	}
	if len(c.Problems) == 0 {
		p.coverChanges(&c, rows, sources, listings)
	}
	return c
}

// coverChanges requires a test of each criterion that had one or has changed.
// What was never proven stays unproven, and the evidence says so.
func (p *pipeline) coverChanges(c *testChanges, rows []blueprint.Row, sources map[string]string, listings map[string]blueprint.Listing) {
	r, changed := p.refinement, p.changedCriteria()
	required := maps.Clone(changed)
	oldClaims, _ := proof.Locate(r.Rows, r.TestSources)
	oldMappings, _ := blueprint.Map(r.Criteria, r.Rows)
	for _, m := range oldMappings {
		for _, claim := range proof.ClaimsOf(m, oldClaims) {
			if claim.PassedIn(p.proof.baseline) {
				required[m.Criterion.String()] = "proven"
			}
		}
	}
	mappings, unreadable := blueprint.Map(p.criteria(), rows)
	claims, _ := proof.Locate(rows, sources)
	claims = slices.DeleteFunc(claims, func(claim proof.Claim) bool { return len(claim.Files) == 0 && claim.Name == "" })
	mustFail, mustPass := map[string]bool{}, map[string]bool{}
	var uncovered, stale []string
	for _, m := range mappings {
		name, own := m.Criterion.String(), proof.ClaimsOf(m, claims)
		isAnswered := slices.ContainsFunc(own, func(claim proof.Claim) bool {
			return c.Changes[claim.ID] != "" || listings[claim.ID] != blueprint.Unlisted
		})
		if m.IsManual() {
			continue
		}
		if len(own) == 0 && required[name] != "" {
			uncovered = append(uncovered, name)
		} else if changed[name] != "" && !isAnswered {
			stale = append(stale, name)
		}
		for _, claim := range own {
			mustPass[claim.ID] = mustPass[claim.ID] || changed[name] != ""
			mustFail[claim.ID] = mustPass[claim.ID] && c.Changes[claim.ID] != ""
		}
	}
	if len(uncovered) > 0 {
		c.Problems = append(c.Problems, "These criteria have no test that is both in the test spec and in a test file: "+proof.Sample(uncovered)+".")
		if unreadable != nil {
			c.Problems = append(c.Problems, unreadable.Error())
		}
	}
	if len(stale) > 0 {
		c.Problems = append(c.Problems, "These criteria changed and their tests did not: "+proof.Sample(stale)+". Update those, or say in test-changes.md that they are still right.")
	}
	c.Mappings = mappings
	for _, claim := range claims {
		claim.Guard, claim.IsKept = claim.Guard || !mustFail[claim.ID], c.Changes[claim.ID] == ""
		if !claim.IsKept || mustPass[claim.ID] || claim.PassedIn(p.proof.baseline) {
			c.Claims = append(c.Claims, claim)
		}
	}
}
