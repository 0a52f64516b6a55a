package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/scratch"
	"murmur8/internal/strength"
	"murmur8/internal/testrun"
)

// A Branch is what replaying a branch's tests over its base showed.
type Branch struct {
	Ref    string     `json:"ref"`
	Commit git.Commit `json:"commit"`          // where the branch left ref
	Tests  []Row      `json:"tests,omitempty"` // the new ones, and old ones that now fail on the base
	Findings
}

// A replay runs each in a scratch copy: the base, the base with the branch's tests, the branch, and the branch with the base's tests.
type replay struct {
	*project
	*Branch
	repo          *git.Repo
	base, head    git.Tree
	changes       []git.Change
	testFiles     []string // the test sources that the branch adds or changes
	baseline, red testrun.Report
	old           testrun.Report // the base's version of the edited tests, on the branch's code
	claims        []proof.Claim
}

func (p *project) replay(ctx context.Context, result *Result) (err error) {
	r := &replay{project: p, Branch: &Branch{Ref: p.Base}}
	if r.repo, err = git.Open(p.Root); err != nil {
		return err
	}
	if err := r.findBase(); err != nil {
		return err
	}
	if p.suite, err = testrun.Resolve(p.Root, p.Stack); err != nil {
		return err
	}
	if r.head, err = snapshot(r.repo, p.suite); err != nil {
		return err
	}
	if r.changes, err = r.repo.Changes(r.base, r.head); err != nil {
		return err
	}
	if len(r.changes) == 0 {
		return fmt.Errorf("nothing here differs from %s, so there is nothing to replay. Name the branch that this one started from, or a commit such as HEAD~1", p.Base)
	}
	if err := r.runAll(ctx); err != nil {
		return err
	}
	if err := r.runOldTests(ctx); err != nil {
		return err
	}
	result.Branch = r.Branch
	r.judgeTests(r.judgeFeatures())
	return r.strengthOfBranch(ctx)
}

func (r *replay) findBase() error {
	ref, err := r.repo.Resolve(r.Ref)
	head, headErr := r.repo.Head()
	if err := cmp.Or(err, headErr); err != nil {
		return err
	}
	base, err := r.repo.MergeBase(ref, head.Commit)
	if err != nil {
		return fmt.Errorf("this branch shares no commit with %s. In a shallow clone, run `git fetch --unshallow`", r.Ref)
	}
	r.Commit, r.base = base.Commit, base.Tree
	return nil
}

// snapshot is the working tree as it is, committed or not.
func snapshot(repo *git.Repo, suite testrun.Suite) (git.Tree, error) {
	dir, err := os.MkdirTemp("", "murmur8-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	camera := repo.Camera(filepath.Join(dir, "index"))
	camera.Skip = suite.Caches()
	if err := camera.Reset(); err != nil {
		return "", err
	}
	return camera.Snapshot()
}

func (r *replay) runAll(ctx context.Context) error {
	var overlay []git.Entry
	var steering []string
	for _, c := range r.changes {
		_, steers := r.suite.Steering(c.Path(), nil)
		// Without the branch's manifests, a new library would make any test red.
		if r.suite.IsTest(c.Path()) || steers || path.Base(c.Path()) == "go.sum" {
			overlay = append(overlay, c.New)
		}
		if r.suite.IsTest(c.Path()) && testrun.IsSource(c.Path()) && c.New.Exists() {
			r.testFiles = append(r.testFiles, c.Path())
		}
		if steers && r.altersSteering(c) || c.Path() == ".claude/stack-config.json" {
			steering = append(steering, c.Path())
		}
	}
	r.note("The branch changes how its tests are run, and the replay follows it. Read", steering...)
	withTests, err := r.repo.Graft(r.base, overlay)
	if err != nil {
		return err
	}
	r.Progress("Running " + r.suite.Command + " on the base, " + r.Commit.Short())
	if r.baseline, err = scratch.Test(ctx, r.repo, r.base, r.suite, nil); err != nil {
		if ctx.Err() != nil {
			return err
		}
		r.note("The base's own tests could not be run, so every test counts as new", err.Error())
	}
	if r.red = r.baseline; withTests != r.base || err != nil {
		r.Progress("Running the branch's tests on the base")
		if r.red, err = scratch.Test(ctx, r.repo, withTests, r.suite, nil); err != nil {
			return fmt.Errorf("the branch's tests gave no verdict on the base: %w", err)
		}
	}
	r.Progress("Running the branch's tests on the branch")
	bar := proof.Bar{Baseline: r.baseline}
	for _, test := range r.baseline.Tests {
		bar.Rewritten = append(bar.Rewritten, test.File) // a branch may remove tests; judgeTests names them
	}
	bar.Rewritten = slices.Compact(bar.Rewritten)
	var verdict proof.Verdict
	r.green, verdict, err = bar.Judge(func(only []string) (testrun.Report, error) { return scratch.Test(ctx, r.repo, r.head, r.suite, only) })
	r.Problems = verdict.Problems
	r.note("Flaky, passing only on the rerun", verdict.Flaky...)
	return err
}

// runOldTests shows what the tests that the branch edits or removes would have said of its code.
func (r *replay) runOldTests(ctx context.Context) error {
	var old []git.Entry
	var files []string
	for _, c := range r.changes {
		if r.suite.IsTest(c.Path()) {
			old = append(old, c.Old)
		}
		if r.suite.IsTest(c.Path()) && c.Old.Exists() {
			files = append(files, c.Path())
		}
	}
	if len(files) == 0 {
		return nil
	}
	if slices.ContainsFunc(files, func(file string) bool { return !testrun.IsSource(file) }) {
		files = nil // a fixture may serve any test
	}
	tree, err := r.repo.Graft(r.head, old)
	if err != nil {
		return err
	}
	r.Progress("Running the base's tests on the branch")
	if r.old, err = scratch.Test(ctx, r.repo, tree, r.suite, files); err != nil && ctx.Err() == nil {
		r.note("The base's tests gave no verdict on the branch", err.Error())
		return nil
	}
	return err
}

// loosened returns the tests that would have caught the branch's code, and were edited so that they pass with and without it.
func (r *replay) loosened() []testrun.Test {
	before, red, after := statuses(r.baseline), statuses(r.red), statuses(r.green)
	return slices.DeleteFunc(slices.Clone(r.old.Tests), func(t testrun.Test) bool {
		return t.Status != testrun.Failed || before[t.Key()] != testrun.Passed || red[t.Key()] != testrun.Passed || after[t.Key()] != testrun.Passed
	})
}

func statuses(report testrun.Report) map[string]testrun.Status {
	byKey := map[string]testrun.Status{}
	for _, test := range report.Tests {
		byKey[test.Key()] = test.Status
	}
	return byKey
}

func (r *replay) altersSteering(c git.Change) bool {
	before, beforeErr := r.repo.Content(c.Old)
	after, afterErr := r.repo.Content(c.New)
	was, _ := r.suite.Steering(c.Path(), before)
	is, _ := r.suite.Steering(c.Path(), after)
	return was != is || cmp.Or(beforeErr, afterErr) != nil
}

// judgeTests lists the branch's own tests. isDeclared says that a feature's documents account for them.
func (r *replay) judgeTests(isDeclared bool) {
	r.claims = proof.Recheck(r.ownTests(), r.green)
	var anyway []string
	for i, c := range r.claims {
		c.Before = proof.Replay(c, r.baseline, r.red, r.green)
		r.claims[i] = c
		r.Tests = append(r.Tests, Row{Test: c.ID, Files: c.Files, Before: c.Before, After: c.After})
		if c.After.IsGreen() && c.Before == proof.Passed {
			anyway = append(anyway, c.ID)
		}
	}
	r.note("Would have passed anyway", anyway...)
	var loosened []string
	for _, test := range r.loosened() {
		loosened = append(loosened, test.Name)
	}
	r.note("Loosened: the base's version of these fails on the branch's code, and the new one passes with or without it", loosened...)
	r.note("Already failing on the base", proof.AlreadyFailing(r.baseline)...)
	changesCode := slices.ContainsFunc(r.changes, func(c git.Change) bool { return strength.Breaks(r.suite, c.Path()) })
	switch {
	case r.green.ExitOnly:
		r.Notes = append(r.Notes, "The command gives no result for each test, so only its exit code was replayed.")
	case len(r.green.Tests) == 0 && len(r.Problems) == 0:
		r.Problems = append(r.Problems, "No test ran on the branch.")
	}
	if changesCode && len(r.Tests) == 0 {
		r.Notes = append(r.Notes, "The branch changes code, and has no new test.")
	} else if changesCode && !isDeclared && !slices.ContainsFunc(r.Tests, func(t Row) bool { return t.Before.IsRed() }) {
		r.Problems = append(r.Problems, "None of the new tests fails without the branch's code, so they prove nothing about it.")
	}
}

// ownTests picks the tests that are new, or old but red on the base, and notes those that are gone.
func (r *replay) ownTests() (claims []proof.Claim) {
	if r.green.ExitOnly && len(r.testFiles) > 0 {
		return []proof.Claim{{ID: r.suite.Command, IsWholeFile: true, Files: r.testFiles}}
	}
	before, red, after := statuses(r.baseline), statuses(r.red), statuses(r.green)
	var gone []string
	for _, test := range r.baseline.Tests {
		isUnbuilt := slices.ContainsFunc(r.green.Unbuilt, func(u testrun.Unbuilt) bool { return slices.Contains(u.Files, test.File) })
		if now := after[test.Key()]; test.Status == testrun.Passed && (now == "" || now == testrun.Skipped) && !isUnbuilt {
			gone = append(gone, test.Name)
		}
	}
	for _, test := range r.green.Tests {
		isOurs := before[test.Key()] == "" || red[test.Key()] == testrun.Failed && test.Status == testrun.Passed
		isCase := len(claims) > 0 && strings.HasPrefix(test.Name, claims[len(claims)-1].Name+"/") && strings.HasSuffix(test.File, ".go")
		if moved := slices.Index(gone, test.Name); moved >= 0 && before[test.Key()] == "" && test.Status == testrun.Passed {
			gone = slices.Delete(gone, moved, moved+1)
			isOurs = red[test.Key()] == testrun.Failed
		}
		if isOurs && !isCase {
			claims = append(claims, proof.Claim{ID: test.Name, Name: test.Name, Files: []string{test.File}})
		}
	}
	r.note("Passed on the base, and now gone or skipped", gone...)
	return claims
}
