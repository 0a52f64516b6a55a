package git

import (
	"strings"
)

// Commit is a commit's full id. It is empty on a branch with no commits yet.
type Commit string

// Short is the id as people read it.
func (c Commit) Short() string { return string(c[:min(len(c), 7)]) }

// A Head is a branch and the commit that it points to.
type Head struct {
	Ref    string `json:"ref"` // "HEAD" when detached
	Commit Commit `json:"commit"`
	Tree   Tree   `json:"tree"`
}

// Branch is the branch's name as people read it.
func (h Head) Branch() string {
	if h.Ref == "HEAD" {
		return "the detached commit " + h.Commit.Short()
	}
	return strings.TrimPrefix(h.Ref, "refs/heads/")
}

// Head returns what is checked out.
func (r *Repo) Head() (Head, error) {
	if out, err := r.git("rev-parse", "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD", "--"); err == nil {
		fields := strings.Fields(out)
		return Head{fields[2], Commit(fields[0]), Tree(fields[1])}, nil
	}
	ref, err := r.git("symbolic-ref", "HEAD")
	if err != nil {
		return Head{}, err
	}
	return r.Tip(ref)
}

// Tip returns where a branch stands.
func (r *Repo) Tip(ref string) (Head, error) {
	commit, err := r.query("", "rev-parse", "--verify", "--quiet", ref)
	if err != nil {
		return Head{}, err
	}
	args := []string{"rev-parse", commit + "^{tree}"}
	if commit == "" {
		args = []string{"mktree"}
	}
	tree, err := r.git(args...)
	return Head{ref, Commit(commit), Tree(tree)}, err
}

// SetRef points a ref at a tree or commit, which keeps git from collecting it.
func (r *Repo) SetRef(ref, object string) error {
	_, err := r.git("update-ref", ref, object)
	return err
}

// HasBranch reports whether a branch of this name exists, here or on a remote as last fetched.
func (r *Repo) HasBranch(name string) (bool, error) {
	refs, err := r.git("for-each-ref", "--count=1", "refs/heads/"+name, "refs/remotes/*/"+name)
	return refs != "", err
}

// DeleteRefs removes every ref under prefix.
func (r *Repo) DeleteRefs(prefix string) error {
	commands, err := r.git("for-each-ref", "--format=delete %(refname)", prefix)
	if err != nil || commands == "" {
		return err
	}
	_, err = r.feed(commands+"\n", "update-ref", "--stdin")
	return err
}

// ResetHead puts the branch and HEAD back as they were, and touches no file.
func (r *Repo) ResetHead(to Head) error {
	args := []string{"update-ref", "-m", "murmur8: restore the branch", "--no-deref", to.Ref, string(to.Commit)}
	if to.Commit == "" {
		args = []string{"update-ref", "-d", to.Ref}
	}
	if _, err := r.git(args...); err != nil || to.Ref == "HEAD" {
		return err
	}
	_, err := r.git("symbolic-ref", "HEAD", to.Ref)
	return err
}

// Moves returns the reasons that git logged for HEAD's latest moves, newest first.
func (r *Repo) Moves() []string {
	out, _ := r.git("reflog", "--format=%gs", "--max-count=50", "HEAD", "--") // a new branch has no log
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
}

// FindByTrailer returns the newest commit on ref after since whose trailer key has this value.
func (r *Repo) FindByTrailer(tip Head, since Commit, key, value string) (Commit, error) {
	if tip.Commit == "" || tip.Commit == since {
		return "", nil
	}
	args := []string{string(tip.Commit)}
	if since != "" {
		args = append(args, "^"+string(since))
	}
	commits, err := r.Log(args...)
	for _, c := range commits {
		if c.Trailer(key) == value {
			return c.Commit, nil
		}
	}
	return "", err
}

// SetRefToContent saves the content of a file that is in no tree.
func (r *Repo) SetRefToContent(ref string, content []byte) error {
	blob, err := r.storeBlob(content)
	if err != nil {
		return err
	}
	return r.SetRef(ref, blob)
}

// ContentSettings lists the settings by which git could store something other than what is on disk.
func (r *Repo) ContentSettings() string {
	out, _ := r.query("", "config", "--get-regexp", `^(filter\.|core\.(attributesfile|excludesfile|hookspath|worktree|autocrlf)$)`)
	return out
}
