package murm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/workspace"
)

// A step is a feature's whole change, as its branch holds it.
type step struct {
	git.Head
	from    git.Tree
	parent  git.Commit
	message string
	changes []git.Change
}

func (s *scheduler) stepOf(f *Feature, base git.Head) (st step, err error) {
	main := s.project.Repo
	if st.Head, err = main.Tip(f.Branch); err != nil || st.Commit == "" {
		return st, cmp.Or(err, fmt.Errorf("its branch %s is gone", st.Branch()))
	}
	fork, err := main.MergeBase(base.Commit, st.Commit)
	if err != nil {
		return st, err
	}
	commits, err := main.Log(string(st.Commit), "^"+string(fork.Commit))
	if err != nil || len(commits) == 0 {
		return st, err
	}
	own := max(0, slices.IndexFunc(commits, func(c git.Logged) bool { return c.Trailer(flow.FeatureTrailer) == f.Slug }))
	if st.from, st.parent, st.message = fork.Tree, commits[0].Parent, commits[own].Message; commits[own].Trailer(flow.FeatureTrailer) != f.Slug {
		st.message = strings.TrimSpace(st.message) + "\n\n" + flow.FeatureTrailer + ": " + f.Slug + "\n"
	}
	if st.changes, err = main.Changes(st.from, st.Tree); err != nil || !slices.Contains(workspace.Paths(st.changes), blueprint.Backlog) {
		return st, err
	}
	// A branch from elsewhere has taken its row out already, which would conflict with its neighbours.
	st.from, err = s.withoutRow(st.from, f)
	return st, err
}

func (s *scheduler) withoutRow(tree git.Tree, f *Feature) (git.Tree, error) {
	return s.project.Repo.Rewrite(tree, blueprint.Backlog, func(content []byte) []byte { return blueprint.WithoutBacklogRow(content, f.Slug) })
}

// baseTip is where the base branch stands now.
func (s *scheduler) baseTip() (git.Head, error) {
	tip, err := s.project.Repo.Tip(s.Base)
	if err == nil && tip.Commit == "" {
		err = fmt.Errorf("the branch %s, which the batch lands on, is gone. Make it again (git branch %[1]s COMMIT), then resume", tip.Branch())
	}
	return tip, err
}

// A candidate is the base branch with some features on top, one commit each.
type candidate struct {
	base, top git.Head
	features  []*Feature
	steps     []step
	commits   []git.Commit
}

func (s *scheduler) assemble(features []*Feature) (c candidate, err error) {
	main := s.project.Repo
	if c.base, err = s.baseTip(); err != nil {
		return c, err
	}
	c.top = c.base
	for _, f := range features {
		st, err := s.stepOf(f, c.base)
		if err != nil {
			s.locked(func() { s.set(f, Conflicted, err.Error()) })
			continue
		}
		tree, conflicts := c.top.Tree, []string(nil)
		if st.changes != nil {
			if tree, conflicts, err = main.Merge(c.top.Tree, st.from, st.Tree); err != nil {
				return c, err
			}
		}
		if len(conflicts) > 0 || tree == c.top.Tree {
			// Behind others it waits for the next round, as they may yet fail.
			if len(c.features) == 0 {
				s.passOver(f, st, tree, conflicts, c.base)
			}
			continue
		}
		if tree, err = s.withoutRow(tree, f); err != nil {
			return c, err
		}
		commit := st.Commit
		if st.parent != c.top.Commit || tree != st.Tree || f.IsForeign {
			if commit, err = main.NewCommit(c.top.Commit, git.Draft{Tree: tree, Message: st.message}); err != nil {
				return c, err
			}
		}
		c.top.Commit, c.top.Tree = commit, tree
		c.features, c.steps, c.commits = append(c.features, f), append(c.steps, st), append(c.commits, commit)
	}
	return c, nil
}
