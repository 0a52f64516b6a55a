package flow

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// screen sorts what changed during a visit. Changes in the stage's lane are
// kept, those to locked files are undone, and the user decides about the rest,
// as they could be the user's own.
func (p *pipeline) screen(s *stage, v workspace.Visit, reply string) (d delivery, err error) {
	after, err := p.ws.EndVisit(v)
	if err != nil {
		return d, err
	}
	d.before = v.Tree
	_, d.prose, _ = agent.SplitReply(reply) // call reports a malformed one
	who := title(s.persona)
	if after.Repaired != "" {
		p.say(run.Warning, "%s committed or switched branch. %s is back as it was, and the changes are checked as usual. The commit is saved as %s", who, v.Head.Branch(), after.Repaired)
	}
	if len(after.Controls) > 0 {
		p.say(run.Warning, "Undid changes to %s, which no agent may touch", proof.Sample(after.Controls))
		d.problems = append(d.problems, "You changed "+proof.Sample(after.Controls)+". That is not allowed, and it has been undone.")
	}
	if after.OldEnv != "" {
		p.say(run.Warning, ".env changed while %s worked. The earlier one is kept as %s", who, after.OldEnv)
	}
	notAgents := after.Late
	if isUsers, err := p.askAboutMove(s, v, after); err != nil {
		return d, err
	} else if isUsers {
		notAgents = append(notAgents, after.Carried...)
	}

	users, changes := lists.Partition(after.Changes, func(c git.Change) bool { return slices.Contains(notAgents, c.Path()) })
	// A late change to the feature's own tests could be a process that the agent left behind.
	doubtful, users := lists.Partition(users, func(c git.Change) bool { return s.persona == "codey" && slices.Contains(p.proof.files, c.Path()) })
	p.ws.Edited(users)
	if changes, err = p.enforceLock(s, changes, &d); err != nil {
		return d, err
	}
	kept, strays := lists.Partition(changes, func(c git.Change) bool {
		// Putting a file of the user's back to its committed state is no way to build a feature.
		wipes := slices.Contains(v.Dirty, git.Change{Old: c.New, New: c.Old})
		isFixture := !c.Old.Exists() && s.mayAdd != nil && s.mayAdd(c.Path()) && strings.Contains(path.Dir(c.Path()), "fixture")
		return (s.lane(c.Path()) || isFixture) && !wipes
	})
	if p.proof.isBaselineUnderWay {
		strays = p.withoutLitter(strays)
	}
	strays = append(strays, doubtful...)
	if err := p.keep(s, kept, &d); err != nil || len(strays) == 0 {
		return d, err
	}
	return d, p.askAboutStrays(s, strays, &d)
}

// askAboutMove reports whether HEAD was moved by the user. If the move took in
// work of the run's, only the user can say.
func (p *pipeline) askAboutMove(s *stage, v workspace.Visit, after workspace.Aftermath) (isUsers bool, err error) {
	changed := workspace.Paths(after.Changes)
	touched, _ := lists.Partition(after.Carried, func(name string) bool {
		return p.ws.Owner(name) != "" || slices.Contains(changed, name) && !slices.Contains(after.Late, name)
	})
	if len(touched) == 0 {
		return true, nil
	}
	answer, err := p.askOnly(run.Question{Kind: "moved", Choices: []string{"keep", "undo", "abort"}, Text: fmt.Sprintf(
		"While %s worked, HEAD moved from %s (%s) to %s (%s), which changes %s.\nIf that was you, keep it. If it was the agent, undo it: the files stay and are checked.",
		title(s.persona), v.Head.Branch(), v.Head.Commit.Short(), after.Head.Branch(), after.Head.Commit.Short(), proof.Sample(touched))})
	if err != nil || answer.Text == "keep" {
		return true, err
	}
	ref, err := p.ws.UndoMove(v)
	p.say(run.Note, "%s is back as it was. The commit is saved as %s", v.Head.Branch(), ref)
	return false, err
}

func (p *pipeline) askAboutStrays(s *stage, strays []git.Change, d *delivery) error {
	p.stopEarlyRun() // its results may rest on these changes
	who := title(s.persona)
	answer, err := p.ask(run.Question{Kind: "stray", Choices: []string{"keep", "undo", "abort"}, Text: fmt.Sprintf(
		"These changed while %s worked, and are not %[1]s's to change: %s.\nIf that was you, keep them: they stay yours and are not committed. If it was the agent, undo them.", who, list(strays))})
	if err != nil {
		// An abort must not leave the user's earlier work to a snapshot that will be pruned.
		if err == errAborted { //nolint:errorlint // it comes straight from ask
			ref, _ := p.ws.Keep(string(d.before))
			p.say(run.Note, "%s stay as they are now. To get one back as it was before %s worked: git restore --source %s FILE", list(strays), who, ref)
		}
		return err
	}
	if answer.Text == "keep" {
		p.ws.Edited(strays)
		return nil
	}
	d.problems = append(d.problems, "You changed files that are not yours to change, and that has been undone: "+list(strays)+".")
	return p.setAside(s, strays, "changes outside "+who+"'s lane")
}

// keep makes changes the stage's own. Uncommitted work that they overwrite is saved first.
func (p *pipeline) keep(s *stage, changes []git.Change, d *delivery) error {
	overwritten, _ := lists.Partition(changes, func(c git.Change) bool { return p.ws.IsUsersWork(c.Path()) })
	if len(overwritten) > 0 {
		ref, err := p.ws.Keep(string(d.before))
		if err != nil {
			return err
		}
		p.say(run.Note, "%s changed files that held uncommitted work of yours: %s. Your version is saved as %s", title(s.persona), list(overwritten), ref)
	}
	manifests, _ := lists.Partition(changes, func(c git.Change) bool {
		return s.persona == "nigel" && testrun.IsManifest(c.Path()) && !p.isTest(c.Path())
	})
	p.ws.Claim(projectOwner, manifests)
	p.ws.Claim(cmp.Or(s.owner, s.persona), changes)
	s.unfinished, d.changes = append(s.unfinished, changes...), append(d.changes, changes...)
	return nil
}
