package flow

import (
	"cmp"
	"fmt"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/github"
	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/run"
)

// BranchPrefix starts the name of each branch that is made for a pull request.
const BranchPrefix = "murmur8/"

// branchOut moves the run to a branch of its own, just before the commit, so that an abort leaves none behind.
func (p *pipeline) branchOut() error {
	own := "refs/heads/" + BranchPrefix + strings.Join(strings.Fields(p.feature.Slug), "-")
	if !p.opts.PullRequest || p.prBase != "" || p.ws.Base.Ref == own {
		return nil
	}
	type fork struct {
		Ref string
		Tip git.Head
	}
	// The name is journalled first, so that a repeat does not take its own branch for another's.
	f, err := run.Step(p.run, "name-branch", func() (f fork, err error) {
		for n := 1; ; n++ {
			if f.Ref = own; n > 1 {
				f.Ref = fmt.Sprintf("%s-%d", own, n)
			}
			if isTaken, err := p.Repo.HasBranch(strings.TrimPrefix(f.Ref, "refs/heads/")); err != nil {
				return f, err
			} else if !isTaken {
				f.Tip, err = p.Repo.Tip(p.ws.Base.Ref)
				return f, cmp.Or(p.checkpoint(), err)
			}
		}
	})
	if err == nil {
		_, err = p.ws.Apply("branch-out", nil, func() error { return p.Repo.ResetHead(git.Head{Ref: f.Ref, Commit: f.Tip.Commit}) })
	}
	p.prBase, p.ws.Base.Ref = p.ws.Base.Ref, f.Ref
	return err
}

func (p *pipeline) openPullRequest(e proof.Evidence) (err error) {
	if !p.opts.PullRequest {
		return nil
	}
	p.run.PullRequest, err = run.Step(p.run, "pull-request", func() (string, error) {
		body, err := e.Body()
		if err := cmp.Or(p.checkpoint(), err); err != nil {
			return "", err
		}
		pr := github.PullRequest{Branch: p.ws.Base.Branch(), Title: plain.FirstLine(p.commitMessage(e)), Body: p.run.Secrets.Mask(body), Closes: p.opts.Issue}
		if base, isBranch := strings.CutPrefix(p.prBase, "refs/heads/"); isBranch {
			pr.Base = base
		}
		url, err := pr.Open(p.ctx, p.Repo.Root)
		if err != nil {
			return "", fmt.Errorf("the commit is on %s, but its pull request could not be opened: %w", pr.Branch, err)
		}
		return url, nil
	})
	return err
}
