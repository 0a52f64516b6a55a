package verify

import (
	"slices"

	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/testrun"
)

// judgeFeatures replays the features that the branch touches, and rechecks the others.
// Their evidence is only a hint at their files, and a set of claims to hold against the replay.
func (r *replay) judgeFeatures() (isDeclared bool) {
	for _, f := range r.all {
		r.findFiles(f)
	}
	unowned := slices.DeleteFunc(slices.Clone(r.testFiles), func(file string) bool {
		return slices.ContainsFunc(r.all, func(f *feature) bool { return slices.Contains(f.files, file) })
	})
	var rebuilt []*feature
	for _, f := range r.all {
		// Deleting the evidence is no way to a gentler check.
		if _, isChanged := r.change(f.paths.Evidence()); isChanged {
			f.isStrict = true
		}
		if r.isRebuilt(f) {
			f.files, f.Changed = append(f.files, unowned...), nil
			rebuilt = append(rebuilt, f)
		}
		if r.judge(f); r.isRebuilt(f) {
			r.replayFeature(f)
		}
		r.confirmOldTests(f)
	}
	r.findBorrowedTests(rebuilt)
	return slices.ContainsFunc(rebuilt, func(f *feature) bool { return len(f.claims) > 0 })
}

func (r *replay) change(name string) (git.Change, bool) {
	i := slices.IndexFunc(r.changes, func(c git.Change) bool { return c.Path() == name })
	if i < 0 {
		return git.Change{}, false
	}
	return r.changes[i], true
}

// isRebuilt reports whether the branch has something new to say about a feature's tests.
func (r *replay) isRebuilt(f *feature) bool {
	_, hasEvidence := r.change(f.paths.Evidence())
	_, hasTestSpec := r.change(f.paths.TestSpec())
	return hasEvidence || hasTestSpec
}

func (r *replay) replayFeature(f *feature) {
	testSpec, isChanged := r.change(f.paths.TestSpec())
	isNew := isChanged && !testSpec.Old.Exists()
	var anyway, contradicted []string
	for i, c := range f.claims {
		if !c.After.IsGreen() {
			continue
		}
		before := proof.Replay(c, r.baseline, r.red, r.green)
		f.claims[i].Before = before
		switch {
		case before.IsRed():
		case r.newlyClaimsRed(f, c.ID):
			contradicted = append(contradicted, c.ID)
		case isNew && !c.Guard:
			anyway = append(anyway, c.ID)
		}
	}
	f.fillRows()
	f.problem("The evidence says that these failed before the code, but on the base they do not", contradicted...)
	f.problem("These do not fail on the base, so they prove nothing", anyway...)
	if proof.CountRed(f.claims) > 0 {
		f.Status = Holds
	} else if len(f.claims) > 0 {
		f.Status = Unproven
		f.Notes = append(f.Notes, "None of its tests fails on the base.")
	}
}

// newlyClaimsRed reports whether the evidence shows a test as red in a run that the base does not know.
func (r *replay) newlyClaimsRed(f *feature, id string) bool {
	isRed := func(row proof.RecordRow) bool { return row.TestID == id && row.Before.IsRed() }
	evidence, isChanged := r.change(f.paths.Evidence())
	if !isChanged || len(f.recorded(isRed)) == 0 {
		return false
	}
	text, _ := r.repo.Content(evidence.Old) // what cannot be read has claimed nothing
	old, _ := proof.ReadEvidence(evidence.Path(), string(text))
	return old.RunID != f.record.RunID || !slices.ContainsFunc(old.Rows, isRed)
}

// findBorrowedTests fails features that have only one test between them for an id that they both use.
func (r *replay) findBorrowedTests(features []*feature) {
	for _, f := range features {
		var borrowed []string
		for _, c := range f.claims {
			isSame := func(other proof.Claim) bool {
				return other.ID == c.ID && slices.Equal(other.Files, c.Files) && slices.Equal(other.Names, c.Names)
			}
			isShared := slices.ContainsFunc(features, func(other *feature) bool { return other != f && slices.ContainsFunc(other.claims, isSame) })
			if c.Before.IsRed() && len(c.Names) == 1 && isShared {
				borrowed = append(borrowed, c.ID)
			}
		}
		f.problem("Another feature claims the same test for these", borrowed...)
	}
}

// confirmOldTests holds what the branch has done to a feature's tests against the base's version of them.
func (r *replay) confirmOldTests(f *feature) {
	isRedefined := slices.ContainsFunc(r.changes, func(c git.Change) bool { return c.Path() == f.paths.Spec() || f.paths.IsStory(c.Path()) })
	loosened := r.loosened()
	var needless, unguarded []string
	for _, c := range f.claims {
		if !isRedefined && slices.ContainsFunc(loosened, func(t testrun.Test) bool { return isTestOf(c, t.Name, t.File) }) {
			unguarded = append(unguarded, c.ID)
		}
		if c.Files = f.files; c.After == proof.Retired && c.PassedIn(r.baseline) && c.PassedIn(r.old) {
			needless = append(needless, c.ID)
		}
	}
	f.problem("Loosened until the branch's code passes, while their criteria are as they were", unguarded...)
	f.problem("Removed as superseded, but they still pass on the branch's code", needless...)
}

func isTestOf(c proof.Claim, name, file string) bool {
	return slices.Contains(c.Names, name) && (file == "" || slices.Contains(c.Files, file))
}
