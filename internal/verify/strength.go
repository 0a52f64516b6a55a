package verify

import (
	"cmp"
	"context"
	"slices"

	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/strength"
)

func (p *project) strengthOfFeatures(ctx context.Context) error {
	repo, err := git.Open(p.Root)
	if err != nil {
		return err
	}
	head, err := repo.Head()
	now, nowErr := snapshot(repo, p.suite)
	if err := cmp.Or(err, nowErr); err != nil {
		return err
	}
	for _, f := range p.chosen {
		if len(f.Problems) > 0 || len(f.claims) == 0 {
			continue
		}
		p.Progress("Breaking the lines of " + f.Slug)
		job := strength.Job{Repo: repo, Suite: p.suite, Before: head.Tree, After: now, TestFiles: f.files, All: true}
		job.Unseen = slices.DeleteFunc(slices.Clone(f.claims), func(c proof.Claim) bool { return c.Guard || !c.After.IsGreen() })
		if job.Lines, err = p.linesOf(repo, f); err != nil {
			return err
		}
		if _, err := f.checkStrength(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// linesOf returns what is left of the code in a feature's commits; nil if it has none yet.
func (p *project) linesOf(repo *git.Repo, f *feature) (map[string][]int, error) {
	mark := f.paths.TestSpec()
	if f.record != nil {
		mark = f.paths.Evidence()
	}
	commits, files, err := repo.CommitsOf(mark)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	lines := map[string][]int{}
	for file := range p.sources(slices.DeleteFunc(files, func(file string) bool { return !strength.Breaks(p.suite, file) })) {
		if lines[file], err = repo.LinesBy(commits, file); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

// strengthOfBranch sees to the tests that were red only by a build failure or a crash, as empty ones would be.
func (r *replay) strengthOfBranch(ctx context.Context) error {
	job := strength.Job{Repo: r.repo, Suite: r.suite, Before: r.base, After: r.head, TestFiles: r.testFiles, All: r.Options.Strength}
	passing := slices.DeleteFunc(slices.Clone(r.claims), func(c proof.Claim) bool { return !c.After.IsGreen() })
	if job.Unseen = strength.Unseen(r.suite, passing, r.red); !job.All {
		job.Limit = r.Stack.StrengthTimeout
	}
	if len(job.Unseen) == 0 && !job.All || len(r.Problems) > 0 {
		return nil
	}
	r.Progress("Breaking the branch's new lines")
	result, err := r.checkStrength(ctx, job)
	for _, f := range r.chosen {
		if err == nil && proof.CountRed(f.claims) > 0 && !r.sawFailing(f, result) {
			f.Status = Unproven
			if result.IsBlind() || result.Counted > 0 && !result.TimedOut {
				f.Problems = append(f.Problems, "None of its tests fails when the code is broken, so they prove nothing.")
			} else {
				f.Notes = append(f.Notes, "None of its tests was seen failing on running code.")
			}
		}
	}
	return err
}

// sawFailing reports whether one of a feature's tests failed by an assertion, on the base or on a mutant.
func (r *replay) sawFailing(f *feature, result strength.Result) bool {
	return slices.ContainsFunc(r.claims, func(test proof.Claim) bool {
		return test.Before.IsRed() && !slices.Contains(result.NeverSeen, test.ID) && slices.ContainsFunc(f.claims, func(c proof.Claim) bool {
			return test.IsWholeFile || isTestOf(c, test.Name, test.Files[0])
		})
	})
}

func (f *Findings) checkStrength(ctx context.Context, job strength.Job) (strength.Result, error) {
	for _, c := range job.Unseen {
		job.TestFiles = lists.AppendNew(job.TestFiles, c.Files...)
	}
	if len(job.TestFiles) == 0 {
		return strength.Result{}, nil
	}
	result, err := strength.Check(ctx, job)
	if f.Strength = &result; result.IsBlind() {
		f.Problems = append(f.Problems, "The tests noticed no change to the code at all.")
	}
	if weakness := result.Weakness(); weakness != "" {
		f.Notes = append(f.Notes, weakness)
	} else if result.Unusable != "" {
		f.note("Strength was not checked", result.Unusable)
	}
	return result, err
}
