package flow

import (
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// projectOwner has the run's changes that are neither tests nor code, and so stay in place for every run of the tests.
const projectOwner = "project"

// approveDependencies asks before a new dependency is installed, as that runs a stranger's code.
func (p *pipeline) approveDependencies(s *stage, d delivery) (problem string, err error) {
	manifests, _ := lists.Partition(d.changes, func(c git.Change) bool { return testrun.IsManifest(c.Path()) && !p.isTest(c.Path()) })
	if len(manifests) == 0 {
		return "", nil
	}
	type request struct{ Files, Lines []string }
	r, err := run.Step(p.run, "dependencies", func() (r request, err error) {
		for _, c := range manifests {
			before, err := p.Repo.Content(c.Old)
			if err != nil {
				return r, err
			}
			after, _ := p.read(c.Path())
			if names := testrun.NewDependencies(c.Path(), before, []byte(after)); len(names) > 0 {
				line := c.Path() + ": " + proof.Sample(names)
				if command := testrun.InstallCommand(p.Repo.Root, c.Path()); command != "" {
					line += ", installed by `" + command + "`"
				}
				r.Files, r.Lines = append(r.Files, c.Path()), append(r.Lines, line)
			}
		}
		after, err := p.Repo.Graft(d.before, git.Results(manifests))
		if err == nil {
			_, err = p.offerPatch(d.before, after)
		}
		return r, err
	})
	if err != nil || len(r.Files) == 0 {
		return "", err
	}
	answer, err := p.ask(run.Question{Kind: "dependency", HasPatch: true, Choices: []string{"approve", "reject", "abort"},
		Text: title(s.persona) + " needs new dependencies:\n" + bullets(r.Lines) + "\nApprove them only if you know these packages: their code will run with your rights."})
	if err != nil {
		return "", err
	}
	problem = "The user rejected these dependencies, so do without them:\n" + bullets(r.Lines)
	if answer.Text == "approve" {
		if problem, err = p.install(s, r.Files, &d); err != nil || problem == "" {
			return "", err
		}
	}
	manifests, _ = lists.Partition(d.changes, func(c git.Change) bool { return testrun.IsManifest(c.Path()) && !p.isTest(c.Path()) })
	return problem + "\nThe manifest is back as it was.", p.takeBack(s, d, workspace.Paths(manifests))
}

// install runs the package manager, and keeps the lock files that it writes.
func (p *pipeline) install(s *stage, manifests []string, d *delivery) (problem string, err error) {
	problem, err = run.Step(p.run, "install", func() (string, error) {
		p.working("installing dependencies")
		for _, file := range manifests {
			if err := testrun.Install(p.ctx, p.Repo.Root, file); err != nil {
				return "The dependencies could not be installed: " + excerpt(err.Error(), 40), p.checkpoint()
			}
		}
		return "", nil
	})
	if err != nil {
		return "", err
	}
	changes, err := p.sweep()
	if err != nil {
		return "", err
	}
	locks, others := lists.Partition(changes, func(c git.Change) bool { return testrun.IsManifest(c.Path()) && !p.isTest(c.Path()) })
	p.ws.Edited(others)
	return problem, p.keep(s, locks, d)
}
