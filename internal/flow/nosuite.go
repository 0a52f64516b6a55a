package flow

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// offerSuite settles what to do in a project that has no tests to run.
func (p *pipeline) offerSuite() error {
	q := run.Question{Kind: "no-suite", Choices: []string{"set-up", "recheck", "unproven", "abort"}, Text: "This project has no test suite that murmur8 can find, so nothing could be proven.\n" +
		"Set-up has Nigel add one, for you to approve. If there is one, name it with `murmur8 stack-config set testCommand '...'`, then recheck."}
	if p.run.Flow == Fix {
		q.Choices = slices.Delete(q.Choices, 2, 3)
	} else {
		q.Text += "\nUnproven builds the feature with no tests, and its evidence will say so."
	}
	s := &stage{persona: "nigel", names: []string{"nigel-setup"}, template: "setup", activity: "setting up a test suite", owner: projectOwner}
	s.lane = func(name string) bool {
		return !isScaffold(name) && !git.Outside(name) && !p.isDocument(name) && (!testrun.IsSource(name) || strings.Contains(path.Base(name), "conf"))
	}
	s.task = func(t *prompt.Task) {
		t.Request = p.opts.Request
		t.Wanted, _ = lists.Partition(t.Files, func(file string) bool {
			return testrun.IsManifest(file) && !strings.Contains(file, "lock") || file == ".gitignore"
		})
		t.Wanted = append(t.Wanted, blueprint.SystemSpec)
	}
	for lead := q.Text; ; q.Text = lead + "\n\nLast time: " + excerpt(s.problem, 20) {
		answer, err := p.ask(q)
		if s.problem = ""; err == nil && answer.Text == "set-up" {
			s.problem, err = p.setUpSuite(s)
		}
		if err != nil {
			return err
		}
		if answer.Text == "unproven" {
			p.setup.HasNoSuite, p.proof.isUnproven, p.nigel.isSkipped = false, true, true
			for _, later := range p.stages[slices.Index(p.stages, p.nigel):] {
				later.reviews = nil
			}
			p.tell(p.nigel, run.Skipped, "no test suite, so the feature will be unproven")
			return nil
		}
		failure, err := run.Step(p.run, "find-suite", func() (string, error) {
			// The user may have named the command while the question waited in this very process.
			cfg, err := config.Load(p.Home)
			if err == nil {
				p.Config.Stack = cfg.Stack
				_, err = testrun.Resolve(p.Repo.Root, cfg.Stack)
			}
			if err != nil {
				return err.Error(), nil //nolint:nilerr // the next question says it
			}
			return "", nil
		})
		if err != nil || failure == "" {
			p.setup.HasNoSuite = false
			return err
		}
		s.problem = cmp.Or(s.problem, failure)
	}
}

func (p *pipeline) setUpSuite(s *stage) (problem string, err error) {
	d, err := p.consult(s)
	if err != nil || len(d.changes) == 0 {
		return strings.Join(d.problems, "\n"), err
	}
	patch, err := run.Step(p.run, "patch", func() (string, error) { return p.offerPatch(d.before, p.ws.Tree) })
	if err != nil {
		return "", err
	}
	p.enter(s) // so that an abort takes it back
	answer, err := p.ask(run.Question{Kind: "set-up", HasPatch: true, Choices: []string{"approve", "reject", "abort"},
		Text: "Nigel proposes this set-up. If you approve, its dependencies are installed and its test command is run:\n\n" + excerpt(patch, 80) + "\n"})
	if err != nil {
		return "", err
	}
	if p.leave("success"); answer.Text == "reject" {
		return "The set-up was rejected.", p.discard(s)
	}
	manifests, _ := lists.Partition(workspace.Paths(d.changes), testrun.IsManifest)
	return p.install(s, manifests, &d)
}
