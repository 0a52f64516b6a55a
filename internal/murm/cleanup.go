package murm

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"murmur8/internal/flow"
	"murmur8/internal/run"
	"murmur8/internal/statefile"
)

// A Removal is what a cleanup did for one feature.
type Removal struct {
	Slug  string   `json:"slug"`
	Saved []string `json:"saved"` // the refs that hold its unmerged work
}

// Cleanup removes the worktrees and branches of a batch's features that have ended. The caller has the batch open.
func Cleanup(p flow.Project, state run.State) (removals []Removal, err error) {
	b, err := Load(state)
	if err != nil {
		return nil, err
	}
	for _, f := range b.Features {
		if !f.IsSettled() || f.Worktree == "" {
			continue
		}
		saved, failure := remove(p.Repo, state.ID, f)
		if err = errors.Join(err, failure); failure == nil {
			f.Worktree, removals = "", append(removals, Removal{f.Slug, saved})
		}
	}
	return removals, errors.Join(err, b.Save(state), run.NewStore(p.Repo).Amend(state.ID, func(state *run.State) { state.HasLeftovers = err != nil }))
}

// Inherited returns the features in a queue file that the original wrote, with their statuses in today's names.
func Inherited(p flow.Project) ([]Listed, error) {
	var file struct {
		RunID    string
		Features []struct {
			Slug, Status             string
			WorktreePath, BranchName *string
		}
	}
	if _, err := statefile.Read(queueFile(p), &file); err != nil || file.RunID != "" {
		return nil, err
	}
	var features []Listed
	for _, f := range file.Features {
		features = append(features, Listed{Slug: f.Slug, Status: strings.Replace(f.Status, "parallel_", "murm_", 1), WorktreePath: f.WorktreePath, BranchName: f.BranchName})
	}
	return features, nil
}

// CleanupInherited removes what a batch of the original's left, as far as it is where and what the original makes.
func CleanupInherited(p flow.Project) (removals []Removal, err error) {
	features, err := Inherited(p)
	for _, l := range features {
		dir := filepath.Join(worktreeDir(p), "feat-"+filepath.Base(l.Slug))
		repo, foreign := p.Repo.Worktree(dir)
		if foreign != nil {
			continue
		}
		if head, _ := repo.Head(); head.Branch() == "feature/"+l.Slug {
			saved, failure := remove(p.Repo, "original", &Feature{Slug: l.Slug, Worktree: dir, Branch: head.Ref})
			if err = cmp.Or(err, failure); failure == nil {
				removals = append(removals, Removal{l.Slug, saved})
			}
		}
	}
	return removals, err
}

// OriginalIsRunning returns the process id in a lock file that the original holds, or 0.
func OriginalIsRunning(p flow.Project) int {
	var lock struct{ PID int }
	if _, err := statefile.Read(p.Repo.Abs(lockFile), &lock); err != nil || lock.PID <= 0 {
		return 0
	}
	if process, err := os.FindProcess(lock.PID); err != nil || process.Signal(syscall.Signal(0)) != nil {
		return 0
	}
	return lock.PID
}
