package flow

import (
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/lists"
	"murmur8/internal/prompt"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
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
		return path == p.feature.TestSpec() || path == p.feature.Handoff("nigel") || p.isTest(path) || testrun.IsManifest(path)
	}
	// A fixture may sit anywhere, as long as it is data.
	s.mayAdd = func(path string) bool {
		return !testrun.IsSource(path) && !isScaffold(path) && !p.steers(path) && !strings.HasPrefix(path, ".")
	}
	s.reads = func(path string) bool {
		return p.feature.IsStory(path) || path == p.feature.Handoff("cass") || p.cass.reads(path)
	}
	s.task = func(t *prompt.Task) {
		t.Required = slices.Concat([]string{p.feature.Spec()}, p.storyFiles(), []string{p.feature.Handoff("alex"), p.feature.Handoff("cass")})
		t.Wanted, t.Code = slices.Concat(p.proof.files, p.namedCode(t.Files)), code(t.Files)
		t.Naming, t.NoStories, t.Dispute = p.proof.suite.Naming(), p.cass.isSkipped, p.proof.dispute
		for _, criterion := range p.criteria() {
			t.Criteria = append(t.Criteria, criterion.Label())
		}
	}
	if p.run.Flow == Implement {
		s.work = p.sideBySide(s)
	}
	s.accept = func(d delivery) (string, error) {
		// A file that he sends again unchanged, as after an abort, is still one of his.
		for _, file := range d.delivered {
			if p.isTest(file) && p.ws.Owner(file) == "" && p.ws.IsUsersWork(file) {
				p.proof.adopted = lists.AppendNew(p.proof.adopted, file)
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
		if problem, err = p.approveManual(); err == nil && problem == "" {
			problem, err = p.showRed(covered.Claims)
		}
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
	if needsNew := func(r blueprint.Row) bool { return !r.IsManual() && r.Existing == "" }; len(sources) == 0 && (len(rows) == 0 || slices.ContainsFunc(rows, needsNew)) {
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

// approveManual asks before a criterion goes without a test.
func (p *pipeline) approveManual() (problem string, err error) {
	manual := slices.DeleteFunc(manualCriteria(p.proof.mappings), func(line string) bool { return slices.Contains(p.proof.manual, line) })
	if len(manual) == 0 || p.opts.Rework != nil {
		return "", nil
	}
	answer, err := p.ask(run.Question{Kind: "manual", Choices: []string{"approve", "reject", "abort"},
		Text: "Nigel says that no test can check these criteria:\n" + bullets(manual) + "\nIf you approve, they are left for you to check, and never shown as proven."})
	if answer.Text == "approve" {
		p.proof.manual = append(p.proof.manual, manual...)
		return "", err
	}
	return "The user wants a test for each of these, and no manual check:\n" + bullets(manual), err
}

func manualCriteria(mappings []blueprint.Mapping) (lines []string) {
	for _, m := range mappings {
		if m.IsManual() {
			lines = append(lines, m.Criterion.String()+", "+m.Criterion.Title+": "+m.Tests[0].Scenario)
		}
	}
	return lines
}

// testSources lists the feature's test files in c, and returns the text of those that are code.
func (p *pipeline) testSources(c *coverage) map[string]string {
	sources := map[string]string{}
	for _, file := range lists.AppendNew(slices.Clone(p.proof.adopted), p.ws.Claimed("nigel")...) {
		if text, found := p.read(file); found && p.isTest(file) {
			if c.Files = append(c.Files, file); testrun.IsSource(file) {
				sources[file] = text
			}
		}
	}
	return sources
}
