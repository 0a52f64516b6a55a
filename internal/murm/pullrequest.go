package murm

import (
	"fmt"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/github"
	"murmur8/internal/run"
)

// A PullRequest is the end of a batch that lands on a branch of its own.
type PullRequest struct {
	Into string `json:"into"` // the branch where the batch began
	URL  string `json:"url,omitempty"`
}

// BranchOff makes a new branch at the base, for the batch to land on instead, and asks for a pull request from it.
func (b *Batch) BranchOff(p flow.Project, id string) error {
	base, err := p.Repo.Tip(b.Base)
	if err != nil {
		return err
	}
	b.PullRequest, b.Base = &PullRequest{Into: base.Branch()}, fmt.Sprintf("refs/heads/%sbatch-%.8s", flow.BranchPrefix, id)
	return p.Repo.MoveBranch(git.Head{Ref: b.Base}, base.Commit, "murmur8: start a batch")
}

// OwesPullRequest reports whether the batch has settled with something to show, and has not shown it.
func (b *Batch) OwesPullRequest() bool {
	return b.PullRequest != nil && b.PullRequest.URL == "" && b.Count(Merged) > 0 && b.Count(Merged, Aborted) == len(b.Features)
}

func (s *scheduler) openPullRequest() error {
	tip, err := s.baseTip()
	if err != nil {
		return err
	}
	var slugs, sections []string
	for _, f := range s.Features {
		if f.Landed == "" {
			continue
		}
		evidence, err := s.project.Repo.ContentIn(tip.Tree, blueprint.Feature{Slug: f.Slug}.Evidence())
		if err != nil {
			return err
		}
		_, table, found := strings.Cut(blueprint.Text(evidence), "\n# ")
		if table, _, _ = strings.Cut(table, "\n## Locked files"); !found {
			table = f.Slug + "\n\nGit ignores its evidence, so that is not in the commit.\n"
		}
		slugs, sections = append(slugs, f.Slug), append(sections, "## "+strings.ReplaceAll(table, "\n## ", "\n### "))
	}
	if slugs == nil {
		s.PullRequest = nil
		return s.Save(s.run.State)
	}
	title := "feat: Add " + strings.Join(slugs, ", ")
	if len(title) > 100 {
		title = fmt.Sprintf("feat: Add %d features", len(slugs))
	}
	s.run.Emit(run.Event{Kind: run.Activity, Text: "pushing " + tip.Branch()})
	request := github.PullRequest{Branch: tip.Branch(), Base: s.PullRequest.Into, Title: title, Body: strings.Join(sections, "\n")}
	url, err := request.Open(s.ctx, s.project.Repo.Root)
	if err != nil {
		return fmt.Errorf("the features are on %s, but its pull request is not open: %w", tip.Branch(), err)
	}
	s.PullRequest.URL, s.run.PullRequest = url, url
	return s.Save(s.run.State)
}
