package flow

import (
	"slices"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// startFrom has the stages before the named one checked instead of done.
func (p *pipeline) startFrom(name string) error {
	if name == "" {
		return nil
	}
	first := slices.Index(StageNames, name)
	for _, s := range p.stages {
		remaining := slices.DeleteFunc(slices.Clone(s.names), func(n string) bool { return slices.Index(StageNames, n) < first })
		if len(remaining) == 0 {
			s.state = recheck
		} else {
			s.names = remaining
		}
	}
	return p.adoptTests()
}

// adoptTests finds the tests that an earlier run wrote for the feature: those
// that carry its ids, and are uncommitted or named in its documents.
func (p *pipeline) adoptTests() error {
	type found struct {
		Files       []string
		Uncommitted []git.Change
	}
	tests, err := run.Step(p.run, "adopt", func() (f found, err error) {
		dirty, err := p.Repo.Changes(p.ws.Base.Tree, p.ws.Tree)
		testSpec, _ := p.read(p.feature.TestSpec())
		rows, _ := blueprint.ParseTestSpec(testSpec) // Nigel's check reports what is wrong with it
		sources := map[string]string{}
		candidates := workspace.Paths(dirty)
		for _, document := range []string{p.feature.Handoff("nigel"), p.feature.Evidence()} {
			text, _ := p.read(document)
			named, _ := blueprint.ParseHandoff(text) // only its paths are wanted
			candidates = append(candidates, named.Paths...)
		}
		for _, file := range candidates {
			if name, err := p.ws.Resolve(file); err == nil && p.isTest(name) {
				sources[name], _ = p.read(name)
			}
		}
		claims, _ := proof.Locate(rows, sources)
		for _, claim := range claims {
			f.Files = appendNew(f.Files, claim.Files...)
		}
		f.Uncommitted, _ = workspace.Partition(dirty, func(c git.Change) bool { return slices.Contains(f.Files, c.Path()) })
		return f, err
	})
	p.proof.adopted = tests.Files
	p.ws.Claim("nigel", tests.Uncommitted)
	return err
}
