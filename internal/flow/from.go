package flow

import (
	"errors"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// startFrom has the stages before the named one checked instead of done, and
// takes up the tests and code that an earlier run of the feature left.
func (p *pipeline) startFrom(name string) error {
	first := slices.Index(StageNames, name)
	for _, s := range p.stages {
		remaining := slices.DeleteFunc(slices.Clone(s.names), func(n string) bool { return slices.Index(StageNames, n) < first })
		if len(remaining) == 0 {
			s.state = recheck
		} else {
			s.names = remaining
		}
	}
	tests, err := p.findTests()
	p.proof.adopted = tests.Files
	p.ws.Claim("nigel", tests.Uncommitted)
	p.ws.Claim("codey", tests.Code)
	p.leftovers = workspace.Paths(tests.Code)
	return err
}

type foundTests struct {
	Files       []string
	Uncommitted []git.Change
	Code        []git.Change // uncommitted, and named in the plan
}

// findTests finds the tests that an earlier run wrote for the feature: those that
// carry its ids and are uncommitted or named in its documents, and those named after it.
func (p *pipeline) findTests() (foundTests, error) {
	return run.Step(p.run, "find-tests", func() (f foundTests, err error) {
		testSpec, hasTestSpec := p.read(p.feature.TestSpec())
		if !hasTestSpec && p.refinement == nil {
			return f, nil
		}
		dirty, err := p.Repo.Changes(p.ws.Base.Tree, p.ws.Tree)
		rows, _ := blueprint.ParseTestSpec(testSpec) // Nigel's check reports what is wrong with it
		var candidates []string
		for _, document := range []string{p.feature.Handoff("nigel"), p.feature.Evidence()} {
			text, _ := p.read(document)
			named, _ := blueprint.ParseHandoff(text) // only its paths are wanted
			candidates = append(candidates, named.Paths...)
		}
		claims, missing := proof.Locate(rows, p.testsAmong(candidates))
		// Ids recur in every feature, so other files count only for an id that is nowhere else.
		rows = slices.DeleteFunc(rows, func(row blueprint.Row) bool { return !slices.Contains(missing, row.TestID) })
		unnamed, _ := proof.Locate(rows, p.testsAmong(workspace.Paths(dirty)))
		for _, claim := range append(claims, unnamed...) {
			f.Files = lists.AppendNew(f.Files, claim.Files...)
		}
		files, unlisted := p.ws.Files()
		for _, file := range files {
			stem, _, _ := strings.Cut(path.Base(file), ".")
			if strings.TrimSuffix(stem, "-edge") == path.Base(p.feature.Dir()) && p.isTest(file) {
				f.Files = lists.AppendNew(f.Files, file)
			}
		}
		f.Uncommitted, _ = lists.Partition(dirty, func(c git.Change) bool { return slices.Contains(f.Files, c.Path()) })
		text, _ := p.read(p.feature.Plan())
		plan, _ := blueprint.ParsePlan(text) // only its files are wanted
		f.Code, _ = lists.Partition(dirty, func(c git.Change) bool { return slices.Contains(plan.Files, c.Path()) && !p.isLocked(c.Path()) })
		return f, errors.Join(err, unlisted)
	})
}

func (p *pipeline) testsAmong(files []string) map[string]string {
	sources := map[string]string{}
	for _, file := range files {
		if name, err := p.ws.Resolve(file); err == nil && p.isTest(name) {
			sources[name], _ = p.read(name)
		}
	}
	return sources
}
