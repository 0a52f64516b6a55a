package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// AddWorktree checks a commit out in dir, on a new branch, or
// detached if branch is empty. It returns the project's place there.
func (r *Repo) AddWorktree(dir, branch string, at Commit) (*Repo, error) {
	// Twice forced, it replaces the record of one that a crash left half made.
	args := []string{"worktree", "add", "--quiet", "--force", "--force", "--detach", dir, string(at)}
	if branch != "" {
		args = []string{"worktree", "add", "--quiet", "--force", "--force", "--no-track", "-b", branch, dir, string(at)}
	}
	if _, err := r.git(args...); err != nil {
		return nil, err
	}
	return r.Worktree(dir)
}

// Worktree opens the project in another worktree of this repository.
func (r *Repo) Worktree(dir string) (*Repo, error) {
	root := filepath.Join(dir, r.Prefix)
	if info, err := os.Stat(filepath.Join(dir, ".git")); err != nil || info.IsDir() || dir == "" {
		return nil, errors.New(dir + " is not a worktree of this repository")
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return nil, err
	}
	other, err := Open(root)
	if err == nil && other.CommonDir != r.CommonDir {
		return nil, errors.New(dir + " belongs to another repository")
	}
	return other, err
}

// ErrRebasing is returned for a branch that a rebase will move when it ends.
var ErrRebasing = errors.New("a git rebase of the branch is under way")

// CheckoutOf returns the project in whichever checkout has a branch, or nil if none has.
func (r *Repo) CheckoutOf(ref string) (*Repo, error) {
	common := os.DirFS(r.CommonDir)
	own, _ := fs.Glob(common, "rebase-*/head-name") // the patterns are sound
	linked, _ := fs.Glob(common, "worktrees/*/rebase-*/head-name")
	for _, file := range append(own, linked...) {
		if name, _ := fs.ReadFile(common, file); strings.TrimSpace(string(name)) == ref {
			return nil, ErrRebasing
		}
	}
	if head, err := r.Head(); err != nil || head.Ref == ref {
		return r, err
	}
	dir, err := r.git("for-each-ref", "--format=%(worktreepath)", ref)
	if _, missing := os.Stat(filepath.Join(dir, ".git")); err != nil || dir == "" || missing != nil {
		return nil, err
	}
	return Open(filepath.Join(dir, r.Prefix))
}

// RemoveWorktree deletes a worktree, whatever is in it.
func (r *Repo) RemoveWorktree(dir string) error {
	_, err := r.git("worktree", "remove", "--force", "--force", dir)
	return err
}

// Become makes a checkout that holds nobody's work show exactly a commit, apart from ignored files.
func (r *Repo) Become(commit Commit) error {
	if _, err := r.git("checkout", "--quiet", "--force", "--detach", string(commit)); err != nil {
		return err
	}
	_, err := r.git("clean", "--quiet", "--force", "-d", "--exclude=node_modules", "--exclude=.venv", "--exclude=.env")
	return err
}

// InitSubmodules fills a new worktree's submodules, from those of the checkout main where it has them.
func (r *Repo) InitSubmodules(main *Repo) error {
	if _, err := os.Stat(filepath.Join(r.Top, ".gitmodules")); err != nil {
		return nil //nolint:nilerr // there are none
	}
	modules, err := r.query("", "config", "--file=.gitmodules", "-z", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil {
		return err
	}
	for _, module := range splitZ(modules) {
		key, dir, _ := strings.Cut(module, "\n")
		args, local := []string{"submodule", "update", "--init", "--recursive", "--", dir}, filepath.Join(main.Top, dir)
		if _, err := os.Stat(filepath.Join(local, ".git")); err == nil {
			args = append([]string{"-c", "protocol.file.allow=always", "-c", strings.TrimSuffix(key, "path") + "url=" + local}, args...)
		}
		if _, err := r.git(args...); err != nil {
			return err
		}
	}
	return nil
}

// MergeBase returns where two commits' histories part.
func (r *Repo) MergeBase(a, b Commit) (Head, error) {
	base, err := r.git("merge-base", string(a), string(b))
	if err != nil {
		return Head{}, err
	}
	return r.Tip(base)
}

// A Logged commit is one line of a branch's history.
type Logged struct {
	Commit       Commit
	Tree         Tree
	Parent       Commit
	Message      string
	trailerLines string
}

// Trailer returns the value of one of the commit's trailers.
func (l Logged) Trailer(key string) string {
	_, rest, _ := strings.Cut("\n"+l.trailerLines, "\n"+key+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// Log lists the commits that rev-list's arguments select, newest first.
func (r *Repo) Log(args ...string) ([]Logged, error) {
	out, err := r.git(append(append([]string{"log", "-z", "--no-show-signature", "--format=%H %T %P%x01%(trailers:only,unfold)%x01%B"}, args...), "--")...)
	var commits []Logged
	for _, record := range splitZ(out) {
		parts := strings.SplitN(record, "\x01", 3)
		ids := append(strings.Fields(parts[0]), "")
		commits = append(commits, Logged{Commit(ids[0]), Tree(ids[1]), Commit(ids[2]), parts[2], parts[1]})
	}
	return commits, err
}

// DeleteBranch removes a branch, unless it has moved from commit.
func (r *Repo) DeleteBranch(branch string, commit Commit) error {
	_, err := r.git("update-ref", "-d", "refs/heads/"+branch, string(commit))
	return err
}
