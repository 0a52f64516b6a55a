package murm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/scratch"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

const revertTrailer = "Murmur8-Reverts"

// A Rollback takes features back out of the current branch, with one new commit for each of theirs.
type Rollback struct {
	Commits  []git.Logged // to revert, newest first
	Warnings []string     // later work that depends on them
	base     git.Head
	drafts   []git.Draft
}

// PlanRollback finds the features' commits by their trailer, and tests the branch without them. It changes nothing.
func PlanRollback(ctx context.Context, p flow.Project, slugs []string) (r Rollback, err error) {
	repo := p.Repo
	if r.base, err = repo.Head(); err != nil || r.base.Commit == "" {
		return r, err
	}
	// The search only narrows the log down. The trailers decide.
	marked, err := repo.Log("--grep=^Murmur8-", string(r.base.Commit))
	if err != nil {
		return r, err
	}
	var reverted, files []string
	tree := r.base.Tree
	for _, c := range marked {
		slug := c.Trailer(flow.FeatureTrailer)
		if reverted = append(reverted, c.Trailer(revertTrailer)); !slices.Contains(slugs, slug) || slices.Contains(reverted, string(c.Commit)) {
			continue
		}
		parent, err := repo.Tip(string(c.Commit) + "^")
		changes, changesErr := repo.Changes(parent.Tree, c.Tree)
		if err := errors.Join(err, changesErr); err != nil {
			return r, err
		}
		// In a monorepo another project may have a feature of the same name.
		if !slices.ContainsFunc(changes, func(change git.Change) bool { return !git.Outside(change.Path()) }) {
			continue
		}
		// The backlog has moved on, and a row is easily added again.
		changes = slices.DeleteFunc(changes, func(change git.Change) bool { return change.Path() == blueprint.Backlog })
		own, err := repo.Graft(parent.Tree, git.Results(changes))
		if err != nil {
			return r, err
		}
		var conflicts []string
		if tree, conflicts, err = repo.Merge(tree, own, parent.Tree); err != nil {
			return r, err
		} else if len(conflicts) > 0 {
			return r, fmt.Errorf("%s cannot be rolled back, as later work depends on its changes to %s. Roll that back first, or use `git revert %s`. Nothing was changed", slug, proof.Sample(conflicts), c.Commit.Short())
		}
		r.Commits, files = append(r.Commits, c), append(files, workspace.Paths(changes)...)
		r.drafts = append(r.drafts, git.Draft{Tree: tree, Message: fmt.Sprintf("Revert: %s (murmuration rollback)\n\n%s: %s\n", slug, revertTrailer, c.Commit)})
	}
	if len(r.Commits) == 0 {
		return r, nil
	}
	for _, other := range blueprint.Features(repo.Root) {
		spec, _ := read(p, blueprint.Feature{Slug: other}.Spec())
		_, isBuilt := read(p, blueprint.Feature{Slug: other}.Evidence())
		if needed := needs(other, slugs, spec); len(needed) > 0 && isBuilt && !slices.Contains(slugs, other) {
			r.Warnings = append(r.Warnings, other+" depends on "+strings.Join(needed, ", ")+", by its spec.")
		}
	}
	broken, err := breaks(ctx, p, r.base.Tree, tree, files)
	r.Warnings = append(r.Warnings, broken...)
	return r, err
}

// breaks names the tests that pass on one tree and not on another, apart from those in the files that are reverted.
func breaks(ctx context.Context, p flow.Project, from, to git.Tree, reverted []string) ([]string, error) {
	suite, err := testrun.Resolve(p.Repo.Root, p.Config.Stack)
	if err != nil {
		return []string{"The tests could not be run without it: " + err.Error()}, nil //nolint:nilerr // the user may go on regardless
	}
	before, err := scratch.Test(ctx, p.Repo, from, suite, nil)
	if err != nil {
		return nil, err
	}
	after, err := scratch.Test(ctx, p.Repo, to, suite, nil)
	return proof.Bar{Baseline: before, Rewritten: reverted}.Green(after, nil).Problems, err
}

// Apply makes the reverting commits, and brings the checkout along.
func (r Rollback) Apply(p flow.Project) (top git.Commit, err error) {
	repo, last := p.Repo, r.drafts[len(r.drafts)-1]
	unlock, err := run.NewStore(repo).LockCheckout()
	if err != nil {
		return "", err
	}
	defer unlock() //nolint:errcheck // the kernel drops it with the process at the latest
	// The tests and the plan have taken a while.
	if head, err := repo.Head(); err != nil || head != r.base {
		return "", cmp.Or(err, errors.New("the branch has moved meanwhile. Nothing was changed, so try again"))
	}
	carry, err := repo.PlanCarry(r.base.Tree, last.Tree, nil)
	if err := errors.Join(err, repo.CheckReady()); err != nil {
		return "", err
	}
	if len(carry.Blocked) > 0 {
		return "", fmt.Errorf("your uncommitted work in %s conflicts with the rollback. Commit or stash it first. Nothing was changed", proof.Sample(carry.Blocked))
	}
	top = r.base.Commit
	for _, draft := range r.drafts {
		if top, err = repo.NewCommit(top, draft); err != nil {
			return "", err
		}
	}
	if err := repo.Apply(carry, savedRef(string(top), "before-rollback")); err != nil {
		return "", err
	}
	return top, repo.MoveBranch(r.base, top, "murmur8: rollback")
}
