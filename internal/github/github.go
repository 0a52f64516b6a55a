// Package github reads issues and opens pull requests through the user's own gh.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"murmur8/internal/proc"
)

// maxBody is GitHub's limit for a pull request's description, less room for a last line.
const maxBody = 65000

// An Issue is what people wrote about a problem or a wish.
type Issue struct {
	Title, Body string
	Comments    []struct{ Body string }
}

// ReadIssue fetches an issue of the repository in dir.
func ReadIssue(ctx context.Context, dir string, number int) (issue Issue, err error) {
	out, err := gh(ctx, dir, "", "issue", "view", strconv.Itoa(number), "--json", "title,body,comments")
	if err != nil {
		return issue, err
	}
	return issue, json.Unmarshal([]byte(out), &issue)
}

// Text is the whole issue, as Markdown.
func (i Issue) Text() string {
	parts := []string{i.Title, i.Body}
	for _, comment := range i.Comments {
		parts = append(parts, "A comment:\n"+comment.Body)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// Check finds what would stop a pull request later: no gh, no login, or no remote on GitHub.
func Check(ctx context.Context, dir string) error {
	if _, err := pushRemote(ctx, dir); err != nil {
		return err
	}
	_, err := gh(ctx, dir, "", "pr", "list", "--limit", "1", "--json", "url")
	return err
}

// A PullRequest asks for Branch to be merged into Base, or into the default branch if Base is empty.
type PullRequest struct {
	Branch, Base string
	Title, Body  string // plain to GitHub: they mention nobody and close nothing
	Closes       int    // an issue's number, or 0
}

// Open pushes the branch, never by force, and returns its pull request's address. It is safe to repeat.
func (pr PullRequest) Open(ctx context.Context, dir string) (url string, err error) {
	remote, err := pushRemote(ctx, dir)
	if err != nil {
		return "", err
	}
	ref := "refs/heads/" + pr.Branch
	if _, err := call(ctx, dir, "", "git", "push", "--set-upstream", "--", remote, ref+":"+ref); err != nil {
		return "", err
	}
	if url, err = gh(ctx, dir, "", "pr", "list", "--head="+pr.Branch, "--json", "url", "--jq", ".[0].url // empty"); err != nil || url != "" {
		return url, err
	}
	body := inert(pr.Body)
	if len(body) > maxBody {
		body = body[:strings.LastIndex(body[:maxBody], "\n")+1] + "\nThe rest is in the evidence that the commit holds."
	}
	if pr.Closes > 0 {
		body += fmt.Sprintf("\n\nCloses #%d", pr.Closes)
	}
	args := []string{"pr", "create", "--head=" + pr.Branch, "--title=" + inert(pr.Title), "--body-file=-"}
	if pr.Base != "" {
		args = append(args, "--base="+pr.Base)
	}
	return gh(ctx, dir, body, args...)
}

// inert breaks @names and #numbers with a zero-width space, as GitHub acts on them.
func inert(text string) string {
	return regexp.MustCompile(`(@)(\w)|(#|/issues/)(\d)`).ReplaceAllString(text, "$1$3\u200b$2$4")
}

func pushRemote(ctx context.Context, dir string) (string, error) {
	if chosen, _ := call(ctx, dir, "", "git", "config", "remote.pushDefault"); chosen != "" {
		return chosen, nil
	}
	out, err := call(ctx, dir, "", "git", "remote")
	switch remotes := strings.Fields(out); {
	case err != nil:
		return "", err
	case slices.Contains(remotes, "origin"):
		return "origin", nil
	case len(remotes) == 1:
		return remotes[0], nil
	}
	return "", errors.New("there is no remote to push to. Add one with `git remote add origin URL`, or choose among several with `git config remote.pushDefault NAME`")
}

func gh(ctx context.Context, dir, input string, args ...string) (string, error) {
	if _, err := exec.LookPath("gh"); err != nil {
		return "", errors.New("gh, the GitHub CLI, is not installed. Install it, then run `gh auth login`")
	}
	return call(ctx, dir, input, append([]string{"gh"}, args...)...)
}

func call(ctx context.Context, dir, input string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	code, err := proc.Run(ctx, proc.Spec{
		Args: args, Dir: dir, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
		Env: []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=", "GIT_TERMINAL_PROMPT=0"},
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("%s %s: %s", args[0], args[1], strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), err
}
