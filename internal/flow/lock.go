package flow

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

func (p *pipeline) isDocument(name string) bool {
	return p.feature.IsDocument(name) || name == blueprint.SystemSpec
}

func (p *pipeline) isTest(name string) bool {
	isOtherFeatures := strings.HasPrefix(name, "test/artifacts/feature_")
	return !p.isDocument(name) && !isScaffold(name) && !git.Outside(name) && !isOtherFeatures && (p.proof.suite.IsTest(name) || p.ws.Owner(name) == "nigel")
}

// isLocked is true of the files that Codey may not change in any way.
func (p *pipeline) isLocked(name string) bool {
	return p.isTest(name) || p.isDocument(name) && name != p.feature.Plan() || path.Base(name) == ".gitattributes" ||
		strings.HasPrefix(name, "test/artifacts/feature_")
}

func (p *pipeline) steers(name string) bool {
	_, steers := p.proof.suite.Steering(name, nil)
	return steers
}

// configures is true of a file that says how the project is built or tested, and is not code.
func (p *pipeline) configures(name string) bool {
	return testrun.IsManifest(name) || p.steers(name)
}

// steeringChanges names the changes that alter how the tests are run.
func (p *pipeline) steeringChanges(changes []git.Change) ([]string, error) {
	candidates, _ := lists.Partition(changes, func(c git.Change) bool { return p.steers(c.Path()) })
	if len(candidates) == 0 {
		return nil, nil
	}
	return run.Step(p.run, "check-steering", func() (steered []string, err error) {
		for _, c := range candidates {
			old, oldErr := p.Repo.Content(c.Old)
			now, newErr := p.Repo.Content(c.New)
			if err := errors.Join(oldErr, newErr); err != nil {
				return nil, err
			}
			before, _ := p.proof.suite.Steering(c.Path(), old)
			if after, _ := p.proof.suite.Steering(c.Path(), now); after != before || c.New.Exists() && !c.New.IsRegular() {
				steered = append(steered, c.Path())
			}
		}
		return steered, nil
	})
}

// enforceLock undoes changes to locked files, and returns the others.
func (p *pipeline) enforceLock(s *stage, changes []git.Change, d *delivery) ([]git.Change, error) {
	if s.persona != "codey" {
		return changes, nil
	}
	steered, err := p.steeringChanges(changes)
	if err != nil {
		return nil, err
	}
	inline, err := p.inlineTestChanges(changes, d)
	if err != nil && err != errAborted { //nolint:errorlint // it comes straight from ask
		return nil, err
	}
	locked, rest := lists.Partition(changes, func(c git.Change) bool {
		return p.isLocked(c.Path()) || slices.Contains(steered, c.Path()) || slices.Contains(inline, c.Path())
	})
	if len(locked) > 0 {
		d.problems = append(d.problems, "You changed locked files, and that has been undone: "+list(locked)+
			".\nTests, the feature's documents and whatever steers the test runner are fixed. If a test is wrong, dispute it.")
	}
	return rest, cmp.Or(p.setAside(s, locked, "changes to locked files"), err)
}
