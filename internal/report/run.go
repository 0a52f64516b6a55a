package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"murmur8/internal/git"
	"murmur8/internal/history"
)

const (
	featureTrailer = "Murmur8-Feature"
	runTrailer     = "Murmur8-Run"
	parentTrailer  = "parentRunId"
)

// A Run is an entry of the history, a commit, or both. A fresh clone has only the commits.
type Run struct {
	history.Entry
	Commit  git.Commit
	Subject string
	Number  int // its place in the feature's chain, from 1
	Parent  int // that of the run that it refined, or 0
	Diff    []FileDiff
	IsGone  bool // its commit is not in this repository
}

func runsOf(entries []history.Entry) (runs []*Run) {
	for _, e := range entries {
		if !e.IsBatch() {
			runs = append(runs, &Run{Entry: e, Commit: git.Commit(*cmp.Or(e.CommitHash, new("")))})
		}
	}
	slices.SortStableFunc(runs, byTime)
	return runs
}

func byTime(a, b *Run) int { return a.When().Compare(b.When()) }

// When is the time that the run ended, or else began.
func (r *Run) When() time.Time { return cmp.Or(r.CompletedAt, r.StartedAt).Time }

// Kind is the run's type, as a heading.
func (r *Run) Kind() string { return capital(cmp.Or(r.Type, "implementation")) }

// Class picks the colour of the run's status.
func (r *Run) Class() string {
	return cmp.Or(map[string]string{"success": "good", "failed": "bad", "paused": "warn"}[r.Status], "none")
}

// chainRuns gives each feature its runs and their diffs. repo may be nil.
func (r *Report) chainRuns(repo *git.Repo) error {
	chains := map[string][]*Run{}
	for _, run := range r.Runs {
		chains[run.Slug] = append(chains[run.Slug], run)
	}
	if repo != nil {
		commits, err := repo.Touching(".blueprint", featureTrailer)
		if err != nil {
			return err
		}
		for _, c := range commits {
			slug := c.Trailer(featureTrailer)
			chains[slug] = withCommit(chains[slug], c)
		}
	}
	var changes []*Run
	for _, f := range r.Features {
		f.Chain = chains[f.Slug]
		slices.SortStableFunc(f.Chain, byTime)
		isBuilt := false
		for i, run := range f.Chain {
			run.Number = i + 1
			run.Parent = 1 + slices.IndexFunc(f.Chain, func(other *Run) bool { return other.RunID != "" && other.RunID == run.ParentRunID })
			if run.Commit != "" && (isBuilt || run.Type == "refinement") {
				changes = append(changes, run)
			}
			isBuilt = isBuilt || run.Commit != ""
		}
	}
	return addDiffs(repo, changes)
}

// withCommit goes by the run's id, since a rebase or a merge queue changes the commit that the history names.
func withCommit(chain []*Run, c git.Dated) []*Run {
	id := c.Trailer(runTrailer)
	i := slices.IndexFunc(chain, func(run *Run) bool { return run.Commit == c.Commit || id != "" && run.RunID == id })
	if i < 0 {
		entry := history.Entry{Status: "success", RunID: id, ParentRunID: c.Trailer(parentTrailer), CompletedAt: history.Time{Time: c.Time}}
		if entry.ParentRunID != "" {
			entry.Type = "refinement"
		}
		i, chain = len(chain), append(chain, &Run{Entry: entry})
	}
	chain[i].Commit = c.Commit
	chain[i].Subject, _, _ = strings.Cut(c.Message, "\n")
	return chain
}

func addDiffs(repo *git.Repo, runs []*Run) (err error) {
	var commits []git.Commit
	for _, run := range runs {
		commits = append(commits, run.Commit)
	}
	var patches map[git.Commit]string
	if repo != nil {
		patches, err = repo.Patches(commits)
	}
	for _, run := range runs {
		patch, found := patches[run.Commit]
		run.Diff, run.IsGone = splitPatch(patch), !found
	}
	return err
}

func capital(word string) string {
	if word == "" || word[0] >= 0x80 {
		return word
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
