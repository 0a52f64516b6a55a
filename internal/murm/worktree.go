package murm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
)

func worktreeDir(p flow.Project) string {
	if filepath.IsAbs(p.Config.Murm.WorktreeDir) {
		return p.Config.Murm.WorktreeDir
	}
	return p.Repo.Abs(p.Config.Murm.WorktreeDir)
}

// checkoutFor returns the feature's worktree, ready for this phase.
func (s *scheduler) checkoutFor(ctx context.Context, f *Feature) (*git.Repo, error) {
	if f.RunID != "" {
		repo, err := s.project.Repo.Worktree(f.Worktree)
		if err != nil {
			err = fmt.Errorf("%w. To build it afresh, first end this run: murmur8 abort %s", err, f.Slug)
		}
		return repo, err
	}
	tip, err := s.baseTip()
	if err != nil {
		return nil, err
	}
	if f.Worktree != "" {
		// An earlier try has left one, and someone may have worked in it. A rework keeps the branch.
		if err := s.removeWorktree(&Feature{Slug: f.Slug, Worktree: f.Worktree, Branch: f.Branch, Seeds: f.Seeds, IsForeign: f.Phase == reworking}); err != nil {
			return nil, err
		}
	}
	if f.Worktree == "" || exists(f.Worktree) {
		s.name(f)
	}
	branch := strings.TrimPrefix(f.Branch, "refs/heads/")
	if f.Phase == reworking {
		branch = "" // its branch stays as it is until the rework has passed
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	repo, err := s.addWorktree(f.Worktree, branch, tip.Commit)
	if err == nil {
		err = s.seed(f, repo)
	}
	if err == nil && f.Phase == reworking {
		err = s.layOver(f, repo, tip)
	}
	if err != nil {
		return nil, err
	}
	return repo, s.setUp(ctx, repo, installation{})
}

// layOver puts a feature's change, uncommitted, into a worktree of the base branch.
func (s *scheduler) layOver(f *Feature, repo *git.Repo, base git.Head) error {
	step, err := s.stepOf(f, base)
	if err != nil {
		return err
	}
	merged, conflicts, err := repo.Merge(base.Tree, step.from, step.Tree)
	if err != nil {
		return err
	}
	// The base may have moved on since the feature was sent back.
	if marked, err := repo.Marked(merged, conflicts); err != nil || len(marked) < len(conflicts) {
		return cmp.Or(err, errors.New(unmarked)) //nolint:staticcheck // it is shown as a sentence of its own
	}
	changes, err := repo.Changes(base.Tree, merged)
	return cmp.Or(err, repo.Restore(git.Results(changes)))
}

// addWorktree makes a worktree in a folder that does not exist.
func (s *scheduler) addWorktree(dir, branch string, at git.Commit) (*git.Repo, error) {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	s.worktrees.Lock()
	defer s.worktrees.Unlock()
	if entries, _ := os.ReadDir(parent); len(entries) == 0 {
		_ = os.WriteFile(filepath.Join(parent, ".gitignore"), []byte("*\n"), 0o644) // init has usually seen to this
	}
	return s.project.Repo.AddWorktree(dir, branch, at)
}

// name gives a feature a folder and a branch that nobody has, and notes that before either exists.
func (s *scheduler) name(f *Feature) {
	for n := 1; ; n++ {
		name := f.Slug
		if n > 1 {
			name = fmt.Sprintf("%s-%d", f.Slug, n)
		}
		dir, branch, isTaken := filepath.Join(worktreeDir(s.project), "feat-"+name), "refs/heads/feature/"+strings.Join(strings.Fields(name), "-"), false
		if tip, _ := s.project.Repo.Tip(branch); exists(dir) || tip.Commit != "" && f.Branch == "" {
			continue
		}
		s.locked(func() {
			// The suffixed name may be another member's own.
			if isTaken = n > 1 && s.Feature(name) != nil; !isTaken {
				f.Worktree, f.Branch = dir, cmp.Or(f.Branch, branch)
				s.save()
			}
		})
		if !isTaken {
			return
		}
	}
}

// seed copies in the scaffold and the feature's own documents as they are in the
// main checkout, committed or not. The user's other work stays there.
func (s *scheduler) seed(f *Feature, repo *git.Repo) error {
	main, feature := s.project.Repo, blueprint.Feature{Slug: f.Slug}
	tops := []string{".blueprint/agents", ".blueprint/templates", path.Dir(blueprint.SystemSpec), blueprint.BusinessContext, ".gitignore", "AGENTS.md", "CLAUDE.md"}
	if f.Phase == building {
		tops = append(tops, feature.Dir(), path.Dir(feature.TestSpec()))
	}
	var paths []string
	for _, top := range tops {
		_ = fs.WalkDir(os.DirFS(main.Root), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				paths = append(paths, name)
			}
			return nil
		})
	}
	// Against the main checkout's own commit, which is not the base if the user has switched branch.
	head, err := main.Head()
	if err != nil {
		return err
	}
	disk, err := main.OnDisk(head.Tree, paths)
	if err != nil {
		return err
	}
	changes, err := main.Changes(head.Tree, disk)
	s.locked(func() {
		f.Seeds = append(f.Seeds, git.Results(changes)...)
		s.save()
	})
	return cmp.Or(err, repo.Restore(git.Results(changes)))
}
