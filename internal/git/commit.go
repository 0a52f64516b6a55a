package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/proc"
)

// CheckReady finds what would stop a commit later: no identity, or a merge under way.
func (r *Repo) CheckReady() error {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.git("var", who); err != nil {
			said := strings.TrimSpace(err.Error())
			return fmt.Errorf("git does not know who you are, so it could not commit (%s). Set user.name and user.email: %s", said[strings.LastIndex(said, "\n")+1:],
				`git config --global user.name "Your Name" && git config --global user.email you@example.com`)
		}
	}
	return r.CheckSettled()
}

// CheckSettled fails in the middle of a merge, rebase, cherry-pick or revert.
func (r *Repo) CheckSettled() error {
	for marker, operation := range map[string]string{
		"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert",
	} {
		if _, err := os.Stat(filepath.Join(r.GitDir, marker)); err == nil {
			return fmt.Errorf("a git %s is under way. Finish it, or run `git %s --abort`", operation, operation)
		}
	}
	return nil
}

// HooksDir is where this checkout's hooks are.
func (r *Repo) HooksDir() (string, error) {
	return r.git("rev-parse", "--path-format=absolute", "--git-path", "hooks")
}

// A Draft is a commit that has not been made yet.
type Draft struct {
	Tree    Tree   `json:"tree"`
	Message string `json:"message"`
}

// RunHooks shows a draft to the user's hooks as `git commit` would, and returns
// what they made of it. Keeping this apart from NewCommit lets the caller check a
// hook's changes before any branch has them.
func (r *Repo) RunHooks(ctx context.Context, hooksDir string, draft Draft) (Draft, error) {
	if !slices.ContainsFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg"}, func(name string) bool { return findHook(hooksDir, name) != "" }) {
		return draft, nil
	}
	err := r.withTree(draft.Tree, func(private *Repo) error {
		messageFile := filepath.Join(filepath.Dir(private.index), "COMMIT_EDITMSG")
		if err := os.WriteFile(messageFile, []byte(draft.Message), 0o600); err != nil {
			return err
		}
		for _, hook := range [][]string{{"pre-commit"}, {"prepare-commit-msg", messageFile, "message"}, {"commit-msg", messageFile}} {
			if err := private.RunHook(ctx, hooksDir, hook[0], hook[1:]...); err != nil {
				return err
			}
		}
		message, err := os.ReadFile(messageFile)
		if err != nil {
			return err
		}
		draft.Message = string(message)
		draft.Tree, err = private.writeTree()
		return err
	})
	return draft, err
}

// findHook passes over a hook that is absent or not executable, as git does.
func findHook(hooksDir, name string) string {
	hook, _ := exec.LookPath(filepath.Join(hooksDir, name))
	return hook
}

// RunHook runs one hook, if the user has it.
func (r *Repo) RunHook(ctx context.Context, hooksDir, name string, args ...string) error {
	hook := findHook(hooksDir, name)
	if hook == "" {
		return nil
	}
	env := []string{"GIT_EDITOR=:"}
	if r.index != "" {
		env = append(env, "GIT_INDEX_FILE="+r.index)
		if _, err := r.git("update-index", "-q", "--refresh"); err != nil {
			return err
		}
	}
	var output bytes.Buffer
	// Through the shell, as a hook need not have a #! line.
	code, err := proc.Run(ctx, proc.Spec{Args: proc.Shell(`"$@"`, append([]string{hook}, args...)...), Dir: r.Top, Env: env, Stdout: &output, Stderr: &output})
	if err == nil && code != 0 {
		err = fmt.Errorf("the %s hook rejected the commit (exit %d):\n%s", name, code, strings.TrimSpace(output.String()))
	}
	return err
}

// NewCommit makes a commit that no branch has yet.
func (r *Repo) NewCommit(parent Commit, draft Draft) (Commit, error) {
	args := []string{"commit-tree", string(draft.Tree)}
	if parent != "" {
		args = append(args, "-p", string(parent))
	}
	if sign, err := r.query("", "config", "--type=bool", "commit.gpgSign"); err != nil {
		return "", err
	} else if sign == "true" {
		args = append(args, "-S")
	}
	commit, err := r.feed(draft.Message, args...)
	return Commit(commit), err
}

// MoveBranch points a branch at a commit, unless the branch has moved on from tip.
func (r *Repo) MoveBranch(tip Head, to Commit, reason string) error {
	_, err := r.git("update-ref", "-m", reason, tip.Ref, string(to), string(tip.Commit))
	return err
}

// MarkCommitted brings the user's index up to date for just the files that a commit changed.
func (r *Repo) MarkCommitted(parent, committed Tree) error {
	changes, err := r.Changes(parent, committed)
	if err != nil {
		return err
	}
	if err := r.setEntries(Results(changes), len(committed)); err != nil {
		return err
	}
	_, err = r.git("update-index", "-q", "--unmerged", "--refresh")
	return err
}
