package flow

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
)

// weakenings lists how Nigel's version of a file could weaken tests that are not the feature's. Call it inside a step.
func (p *pipeline) weakenings(file string) (lines []string, err error) {
	original := p.ws.Original(file)
	content, err := p.Repo.Content(original)
	before := blueprint.Text(content)
	after, _ := p.read(file)
	was, _ := p.proof.suite.Steering(file, content)
	is, _ := p.proof.suite.Steering(file, []byte(after))
	switch {
	case slices.Contains(p.proof.adopted, file) || p.isDocument(file):
	case was != is && (path.Base(file) != "conftest.py" || proof.SteersResults(before, after)):
		lines = []string{is}
	case !p.isTest(file) && testrun.InstallCommand(p.Repo.Root, file) != "" && len(testrun.NewDependencies(file, content, []byte(after))) == 0:
		lines = []string{proof.Digest([]byte(after))} // a manifest is his only for a dependency
	case p.isTest(file) && original.Exists():
		lines = proof.Weakenings(before, after)
	}
	for i, line := range lines {
		lines[i] = file + " " + line
	}
	return lines, err
}

// approveTestChanges asks, once, before Nigel takes anything from a test that was
// there before him, and before any change to tests that Codey has disputed.
func (p *pipeline) approveTestChanges(s *stage, d delivery) (problem string, err error) {
	type review struct {
		Files, Weakenings []string
		Patch             string
	}
	if len(d.changes) == 0 {
		return "", nil
	}
	r, err := run.Step(p.run, "review-tests", func() (r review, err error) {
		var entries []git.Entry
		for _, c := range d.changes {
			lines, err := p.weakenings(c.Path())
			if err != nil {
				return r, err
			}
			if lines = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(p.proof.weakenings, line) }); len(lines) > 0 || p.proof.dispute != "" {
				r.Files, r.Weakenings, entries = append(r.Files, c.Path()), append(r.Weakenings, lines...), append(entries, c.New)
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

	reasons := directives(d.prose, "SUPERSEDED")
	q := run.Question{Kind: "test-change", HasPatch: true, Choices: []string{"approve", "reject", "abort"}, Text: "Nigel has changed tests that were there before this feature, or how they are run:"}
	if p.proof.dispute != "" {
		q.Kind, q.Text = "dispute", "Codey disputes a locked test: "+p.proof.dispute+"\nNigel proposes this change:"
	}
	q.Text += "\n\n" + r.Patch + "\n"
	if len(reasons) > 0 {
		q.Text += "\nHe declares these superseded:\n" + bullets(reasons) + "\n"
	}
	answer, err := p.ask(q)
	if err != nil {
		return "", err
	}
	if answer.Text == "approve" {
		p.proof.Rewritten, p.proof.weakenings = lists.AppendNew(p.proof.Rewritten, r.Files...), append(p.proof.weakenings, r.Weakenings...)
		p.proof.reasons = append(p.proof.reasons, reasons...)
		return "", nil
	}
	return "The user rejected the change to " + proof.Sample(r.Files) + ", and it has been undone. Those tests stand as they were.", p.takeBack(s, d, r.Files)
}

// takeBack undoes a delivery's changes to some files.
func (p *pipeline) takeBack(s *stage, d delivery, files []string) error {
	rejected, _ := lists.Partition(d.changes, func(c git.Change) bool { return slices.Contains(files, c.Path()) })
	return p.setAside(s, rejected, title(s.persona)+"'s change")
}

// superseded lists the old tests that have really changed or gone, each with Nigel's reason.
func (p *pipeline) superseded() (list []proof.Supersession) {
	for _, test := range proof.Superseded(p.proof.Rewritten, p.proof.baseline, p.proof.red, p.proof.green) {
		entry := proof.Supersession{Test: test.Name, File: test.File, Reason: "None given"}
		groups := strings.Split(strings.ReplaceAll(test.Name, "::", " > "), " > ")
		for _, declared := range p.proof.reasons {
			if _, reason, found := strings.Cut(declared, groups[len(groups)-1]); found {
				entry.Reason = cmp.Or(strings.TrimLeft(reason, " `'\"-—:"), entry.Reason)
			}
		}
		list = append(list, entry)
	}
	return list
}
