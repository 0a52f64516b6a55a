package murm

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/run"
)

func (s *scheduler) removeWorktree(f *Feature) error {
	s.worktrees.Lock()
	defer s.worktrees.Unlock()
	kept, err := remove(s.project.Repo, s.run.ID, f)
	if len(kept) > 0 {
		s.run.Emit(run.Event{Kind: run.Note, Text: "What " + f.Slug + " had in its worktree or branch, and has not landed, is saved as " + strings.Join(kept, " and ")})
	}
	return err
}

// remove takes a feature's worktree and branch away, and says where any work in them is kept.
// A folder that is not a worktree of this repository is left alone, and so is a branch that is checked out.
func remove(main *git.Repo, batchID string, f *Feature) (kept []string, err error) {
	keep := func(name, object string) error {
		ref := savedRef(batchID, name+"-"+object[:8])
		err := main.SetRef(ref, object)
		if err == nil {
			kept = append(kept, ref)
		}
		return err
	}
	// A commit that no other branch has is work, unless it is what landed.
	keepCommit := func(name string, tip git.Head) error {
		if tip.Commit == f.Source {
			return nil
		}
		own, err := main.Log("-1", string(tip.Commit), "--not", "--exclude="+tip.Branch(), "--branches")
		if err != nil || len(own) == 0 {
			return err
		}
		return keep(name, string(tip.Commit))
	}
	if repo, foreign := main.Worktree(f.Worktree); foreign == nil {
		head, tree, err := uncommitted(repo, f)
		if err == nil && tree != "" {
			err = keep("worktree", string(tree))
		}
		if err == nil && head.Ref == "HEAD" {
			err = keepCommit("detached", head)
		}
		if err == nil {
			err = main.RemoveWorktree(f.Worktree)
		}
		if err != nil {
			return kept, err
		}
	} else if f.Worktree != "" && !exists(f.Worktree) {
		_ = main.RemoveWorktree(f.Worktree) // git may still have it on record
	}
	if f.IsForeign || f.Branch == "" {
		return kept, nil
	}
	tip, err := main.Tip(f.Branch)
	if err != nil || tip.Commit == "" {
		return kept, err
	}
	if checkout, err := main.CheckoutOf(f.Branch); err != nil || checkout != nil {
		return kept, err
	}
	if err := keepCommit("branch", tip); err != nil {
		return kept, err
	}
	return kept, main.DeleteBranch(tip.Branch(), tip.Commit)
}

// uncommitted returns a snapshot of a feature's worktree, if it holds more than its commit and its seeds.
func uncommitted(repo *git.Repo, f *Feature) (head git.Head, tree git.Tree, err error) {
	camera, feature := repo.Camera(filepath.Join(repo.GitDir, "murmur8-index")), blueprint.Feature{Slug: f.Slug}
	camera.Skip = []string{"node_modules", "__pycache__", "/target"}
	head, err = repo.Head()
	if err := cmp.Or(err, camera.Reset()); err != nil {
		return head, "", err
	}
	if tree, err = camera.Snapshot(feature.Dir(), path.Dir(feature.TestSpec())); err != nil {
		return head, "", err
	}
	changes, err := repo.Changes(head.Tree, tree)
	if !slices.ContainsFunc(changes, func(c git.Change) bool { return !slices.Contains(f.Seeds, c.New) }) {
		tree = ""
	}
	return head, tree, err
}
