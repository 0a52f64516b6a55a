package flow

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

type coverage struct {
	Problems []string
	Files    []string
	Mappings []blueprint.Mapping
	Claims   []proof.Claim
}

func (p *pipeline) nigelStage() *stage {
	s := &stage{persona: "nigel", names: []string{"nigel-spec", "nigel-tests"}, activity: "writing the tests", pause: "nigel"}
	s.lane = func(path string) bool {
		return path == p.feature.TestSpec() || path == p.feature.Handoff("nigel") || p.isTest(path)
	}
	// A fixture may sit anywhere, as long as it is data.
	s.mayAdd = func(path string) bool {
		return !testrun.IsSource(path) && !isScaffold(path) && !p.steers(path) && !strings.HasPrefix(path, ".")
	}
	s.reads = func(path string) bool {
		return p.feature.IsStory(path) || path == p.feature.Handoff("cass") || p.cass.reads(path)
	}
	s.task = func(t *prompt.Task) {
		t.Required = append(append([]string{p.feature.Spec(), p.feature.Handoff("alex")}, p.storyFiles()...), p.feature.Handoff("cass"))
		t.Wanted, t.Code = slices.Concat(p.proof.files, p.namedCode(t.Files)), code(t.Files)
		t.Naming, t.NoStories, t.Request = p.proof.suite.Naming(), p.cass.isSkipped, p.proof.dispute
		for _, criterion := range p.criteria() {
			t.Criteria = append(t.Criteria, criterion.Label())
		}
	}
	s.accept = func(d delivery) (string, error) {
		// A file that he sends again unchanged, as after an abort, is still one of his.
		for _, file := range d.delivered {
			if p.isTest(file) && p.ws.Owner(file) == "" && p.ws.IsUsersWork(file) {
				p.proof.adopted = appendNew(p.proof.adopted, file)
			}
		}
		return p.approveTestChanges(s, d)
	}
	s.check = func() (summary, problem string, err error) {
		covered, err := run.Step(p.run, "check-coverage", func() (coverage, error) { return p.readCoverage(s) })
		p.proof.files, p.proof.mappings = covered.Files, covered.Mappings
		if err != nil || len(covered.Problems) > 0 {
			return "", strings.Join(covered.Problems, "\n"), err
		}
		problem, err = p.showRed(covered.Claims)
		return fmt.Sprintf("%s, %d red", count(len(covered.Claims), "test", "tests"), proof.CountRed(p.proof.Claims)), problem, err
	}
	s.then = func() error {
		p.proof.dispute = ""
		return nil
	}
	return s
}

func (p *pipeline) readCoverage(nigel *stage) (c coverage, err error) {
	rows := shapeOf(p, &c.Problems, p.feature.TestSpec(), blueprint.ParseTestSpec)
	if nigel.attempts > 0 && slices.Contains(nigel.names, "nigel-spec") {
		shapeOf(p, &c.Problems, p.feature.Handoff("nigel"), blueprint.ParseHandoff)
	}
	sources := p.testSources(&c)
	if len(sources) == 0 {
		c.Problems = append(c.Problems, "The test files are missing: there is none.")
	}
	if len(c.Problems) > 0 {
		return c, nil
	}

	if c.Mappings, err = blueprint.Map(p.criteria(), rows); err != nil {
		c.Problems = append(c.Problems, p.feature.TestSpec()+": "+err.Error())
	}
	var uncovered, missing []string
	for _, m := range c.Mappings {
		if len(m.Tests) == 0 {
			uncovered = append(uncovered, m.Criterion.String())
		}
	}
	if len(uncovered) > 0 {
		c.Problems = append(c.Problems, "These criteria have no test in the test spec: "+strings.Join(uncovered, ", ")+".")
	}
	if c.Claims, missing = proof.Locate(rows, sources); len(missing) > 0 {
		c.Problems = append(c.Problems, "The test spec lists these ids, but no test of the feature has them in its name: "+strings.Join(missing, ", ")+". "+p.proof.suite.Naming())
	}
	return c, nil
}

// testSources lists the feature's test files in c, and returns the text of those that are code.
func (p *pipeline) testSources(c *coverage) map[string]string {
	sources := map[string]string{}
	for _, file := range appendNew(slices.Clone(p.proof.adopted), p.ws.Claimed("nigel")...) {
		if text, found := p.read(file); found && p.isTest(file) {
			if c.Files = append(c.Files, file); testrun.IsSource(file) {
				sources[file] = text
			}
		}
	}
	return sources
}

// affectsOtherTests reports whether Nigel's version of a file could weaken tests that are not the feature's.
func (p *pipeline) affectsOtherTests(file string) (bool, error) {
	original := p.ws.Original(file)
	if !p.isTest(file) || slices.Contains(p.proof.adopted, file) || !original.Exists() && !p.steers(file) {
		return false, nil
	}
	content, err := p.Repo.Content(original)
	before := blueprint.Text(content)
	after, _ := p.read(file)
	testSpec, _ := p.read(p.feature.TestSpec())
	rows, _ := blueprint.ParseTestSpec(testSpec) // his check reports what is wrong with it
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.TestID)
	}
	steers := p.steers(file) && (path.Base(file) != "conftest.py" || proof.SteersResults(before, after))
	return steers || proof.Weakened(before, after, ids), err
}

// approveTestChanges asks before Nigel takes anything from a test that was there
// before him, and before any change to tests that Codey has disputed.
func (p *pipeline) approveTestChanges(s *stage, d delivery) (problem string, err error) {
	type review struct {
		Files []string
		Patch string
	}
	if len(d.changes) == 0 {
		return "", nil
	}
	r, err := run.Step(p.run, "review-tests", func() (r review, err error) {
		var entries []git.Entry
		for _, c := range d.changes {
			affectsOthers, err := p.affectsOtherTests(c.Path())
			if err != nil {
				return r, err
			}
			if affectsOthers || p.proof.dispute != "" {
				r.Files, entries = append(r.Files, c.Path()), append(entries, c.New)
			}
		}
		if len(entries) == 0 {
			return r, nil
		}
		after, err := p.Repo.Graft(d.before, entries)
		if err == nil {
			r.Patch, err = p.offerPatch(d.before, after)
		}
		r.Patch = excerpt(r.Patch, 80)
		return r, err
	})
	if err != nil || len(r.Files) == 0 {
		return "", err
	}

	q := run.Question{Kind: "test-change", HasPatch: true, Choices: []string{"approve", "reject", "abort"}, Text: "Nigel has changed tests that were there before this feature, or how they are run:"}
	if p.proof.dispute != "" {
		q.Kind, q.Text = "dispute", "Codey disputes a locked test: "+p.proof.dispute+"\nNigel proposes this change:"
	}
	q.Text += "\n\n" + r.Patch + "\n"
	answer, err := p.ask(q)
	if err != nil {
		return "", err
	}
	if answer.Text == "approve" {
		p.proof.Rewritten = appendNew(p.proof.Rewritten, r.Files...)
		return "", nil
	}
	rejected, _ := workspace.Partition(d.changes, func(c git.Change) bool { return slices.Contains(r.Files, c.Path()) })
	return "The user rejected the change to " + proof.Sample(r.Files) + ", and it has been undone. Those tests stand as they were.",
		p.setAside(s, rejected, title(s.persona)+"'s change")
}
