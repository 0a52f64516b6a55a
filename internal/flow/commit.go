package flow

import (
	"cmp"
	"fmt"
	"slices"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// maxHookRounds stops a hook that changes the files every time it sees them.
const maxHookRounds = 3

// commit lands the proven files on the branch where the run began.
func (p *pipeline) commit(e proof.Evidence) error {
	parcel, err := p.pack()
	if err != nil {
		return err
	}
	if len(p.shared(parcel)) > 0 {
		return errAgain
	}
	if len(parcel.Changes) == 0 {
		p.say(run.Note, "All of it has been committed already")
		p.run.CommitHash = string(parcel.Tip.Commit)
		return nil
	}
	type verdict struct {
		git.Draft
		Changes   []git.Change
		Rejection string
	}
	hooked, err := run.Step(p.run, "hooks", func() (v verdict, err error) {
		if err := cmp.Or(p.checkpoint(), p.Repo.CheckSettled()); err != nil {
			return v, err
		}
		if v.Draft, err = p.Repo.RunHooks(p.ctx, p.ws.HooksDir, git.Draft{Tree: parcel.Tree, Message: p.commitMessage(e)}); err != nil {
			v.Rejection = excerpt(err.Error(), 60)
			return v, p.checkpoint()
		}
		changes, err := p.Repo.Changes(parcel.Tree, v.Tree)
		if err != nil {
			return v, err
		}
		// A hook that stages everything must not sweep the user's other work in.
		v.Changes, _ = lists.Partition(changes, func(c git.Change) bool { return slices.Contains(workspace.Paths(parcel.Changes), c.Path()) })
		if len(v.Changes) < len(changes) {
			v.Tree, err = p.Repo.Graft(parcel.Tree, git.Results(v.Changes))
		}
		return v, err
	})
	if err != nil {
		return err
	}
	if hooked.Rejection != "" {
		// What the user changes to satisfy the hook is proven again on resume.
		return cmp.Or(p.run.Halt(fmt.Errorf("%s\nAll the work is still in the working tree", hooked.Rejection)), errAgain)
	}
	if slices.ContainsFunc(hooked.Changes, func(c git.Change) bool { return c.Path() != p.feature.Evidence() }) {
		return cmp.Or(p.takeUpHookChanges(hooked.Changes), errAgain)
	}
	return p.land(parcel, hooked.Draft)
}

// takeUpHookChanges has what a hook rewrote, such as a formatter, proven like the rest.
func (p *pipeline) takeUpHookChanges(changes []git.Change) error {
	if p.hookRounds++; p.hookRounds%maxHookRounds == 0 {
		return p.run.Halt(fmt.Errorf("a commit hook changes %s every time it runs, so no version can be proven. Have it settle, or commit by hand", list(changes)))
	}
	p.say(run.Note, "A commit hook changed %s. Checking again", list(changes))
	if _, err := p.ws.Restore(git.Results(changes)); err != nil {
		return err
	}
	p.recheckFrom(p.stages[0])
	tests, _ := lists.Partition(changes, func(c git.Change) bool { return p.isTest(c.Path()) })
	if len(tests) == 0 {
		return nil
	}
	_, err := p.ask(run.Question{Kind: "hook", Choices: []string{"approve", "abort"}, Text: fmt.Sprintf(
		"A commit hook changed locked tests: %s. If you approve, red and green are shown again.", list(tests))})
	p.proof.Rewritten = lists.AppendNew(p.proof.Rewritten, workspace.Paths(tests)...)
	return err
}

func (p *pipeline) land(parcel workspace.Parcel, draft git.Draft) error {
	type landing struct {
		Commit    git.Commit // empty if the branch has moved on
		Elsewhere bool       // another branch is checked out
	}
	l, err := run.Step(p.run, "commit", func() (l landing, err error) {
		if draft.Tree, err = p.withoutBacklogRow(draft.Tree); err != nil {
			return l, err
		}
		tip, err := p.Repo.Tip(p.ws.Base.Ref)
		if err != nil {
			return l, err
		}
		if l.Commit, err = p.Repo.FindByTrailer(tip, parcel.Tip.Commit, runTrailer, p.run.ID); err != nil {
			return l, err
		}
		if l.Commit == "" {
			if err := p.checkpoint(); err != nil || tip != parcel.Tip {
				return l, err
			}
			if l.Commit, err = p.Repo.NewCommit(tip.Commit, draft); err != nil {
				return l, err
			}
			if err := p.Repo.MoveBranch(tip, l.Commit, "commit: "+plain.FirstLine(draft.Message)); err != nil {
				return l, err
			}
		}
		head, err := p.Repo.Head()
		if l.Elsewhere = head.Ref != p.ws.Base.Ref; err != nil || l.Elsewhere {
			return l, err
		}
		if p.Home == p.Repo.Root {
			err = blueprint.RemoveFromBacklog(p.Home, p.feature.Slug)
		}
		if err := cmp.Or(err, p.Repo.MarkCommitted(parcel.Tip.Tree, draft.Tree)); err != nil {
			return l, err
		}
		// As with git, this hook cannot undo the commit.
		if err := p.Repo.RunHook(p.ctx, p.ws.HooksDir, "post-commit"); err != nil {
			p.say(run.Warning, "%v", err)
		}
		return l, nil
	})
	if err != nil || l.Commit == "" {
		return cmp.Or(err, errAgain)
	}
	p.run.CommitHash = string(l.Commit)
	for _, dir := range p.setup.Ignored {
		p.say(run.Note, "Git ignores %s, so the documents there are not in the commit", dir)
	}
	if !l.Elsewhere {
		return nil
	}
	p.say(run.Warning, "The feature is on %s, where the run began. You are on another branch", p.ws.Base.Branch())
	// Left here, the files would stop git from switching back.
	own, _ := lists.Partition(parcel.Changes, func(c git.Change) bool { return !slices.Contains(parcel.Shared, c.Path()) })
	_, err = p.ws.Undo(own)
	return err
}
