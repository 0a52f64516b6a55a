// Package strength breaks new code in small ways, in a scratch copy, to see whether its tests notice.
package strength

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/scratch"
	"murmur8/internal/testrun"
)

// A Job is one feature's code and tests.
type Job struct {
	Repo          *git.Repo
	Suite         testrun.Suite
	Before, After git.Tree
	// Lines, if set, are the lines of After to break, by file, in place of those that differ from Before.
	Lines     map[string][]int
	TestFiles []string
	// Unseen are the tests to see failing, with their Files and Names as they were at green. One case of each will do.
	Unseen []proof.Claim
	Limit  time.Duration // zero is none
	All    bool          // go on until every line has been judged
}

// A Result is what the tests noticed. A mutant may hold several mutations.
type Result struct {
	Tried     int      `json:"tried"`
	Counted   int      `json:"counted"` // those that built and ran to the end, and did more than crash
	Noticed   int      `json:"noticed"`
	Seen      []string `json:"seen,omitempty"` // ids of Job.Unseen
	NeverSeen []string `json:"neverSeen,omitempty"`
	TimedOut  bool     `json:"timedOut,omitempty"`
	Unusable  string   `json:"unusable,omitempty"` // why nothing could be learnt
	Unnoticed []Line   `json:"unnoticed,omitempty"`
}

// A Line is one whose breaking no test noticed.
type Line struct {
	File   string `json:"file"`
	Number int    `json:"line"`
	Text   string `json:"text"`
	Mutant string `json:"mutant"` // a version of it with which the tests pass too
}

// IsBlind reports whether the tests passed on broken code, and never objected to any.
// Where time ran out, a mutant or two are too few to say so.
func (r Result) IsBlind() bool {
	return r.Noticed == 0 && (r.Counted > 2 || r.Counted > 0 && !r.TimedOut)
}

// Weakness says which tests were never seen failing, and why; "" if all were.
func (r Result) Weakness() string {
	why := fmt.Sprintf("though the code was broken in %d ways", r.Counted)
	switch {
	case len(r.NeverSeen) == 0:
		return ""
	case r.Unusable != "":
		why = "as " + r.Unusable
	case r.TimedOut:
		why = fmt.Sprintf("in the time allowed (mutants judged: %d)", r.Counted)
	case r.Counted < 2:
		why = "though the code was broken"
	}
	return "Never seen failing on running code, " + why + ": " + strings.Join(r.NeverSeen, ", ") + "."
}

// Check runs the job. A copy in which the tests do not work is a result, not an error.
func Check(ctx context.Context, job Job) (Result, error) {
	if len(job.Unseen) == 0 && !job.All {
		return Result{}, nil
	}
	timed := ctx
	if job.Limit > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, job.Limit)
		defer cancel()
	}
	lines, err := job.changedLines()
	if err != nil {
		return Result{}, err
	}
	source, err := scratch.Of(job.Repo, job.After)
	if err != nil {
		return Result{}, err
	}
	// Tests may need more than a lean copy, or may not bear running twice at once.
	result, err := newSearch(job, lines, source, true).run(timed)
	if errors.Is(err, errControl) {
		result, err = newSearch(job, lines, source, false).run(timed)
	}
	if errors.Is(err, errControl) {
		result.Unusable, err = err.Error(), nil
	}
	return result, cmp.Or(context.Cause(ctx), err)
}

// Breaks reports whether a file is code that the check would break.
func Breaks(suite testrun.Suite, file string) bool {
	_, steers := suite.Steering(file, nil)
	isForeign := slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool { return dir == "vendor" || dir == "node_modules" })
	return testrun.IsSource(file) && !suite.IsTest(file) && !steers && !isForeign && !strings.HasSuffix(file, ".d.ts")
}

func (job Job) changedLines() (map[string][]int, error) {
	if job.Lines != nil {
		return job.Lines, nil
	}
	changes, err := job.Repo.Changes(job.Before, job.After)
	lines := map[string][]int{}
	for _, c := range changes {
		if !c.New.IsRegular() || !Breaks(job.Suite, c.Path()) || slices.Contains(job.TestFiles, c.Path()) {
			continue
		}
		before, beforeErr := job.Repo.Content(c.Old)
		after, afterErr := job.Repo.Content(c.New)
		err = cmp.Or(err, beforeErr, afterErr)
		lines[c.Path()] = addedLines(strings.ReplaceAll(string(before), "\r\n", "\n"), strings.ReplaceAll(string(after), "\r\n", "\n"))
	}
	return lines, err
}

func addedLines(before, after string) (numbers []int) {
	number, done := 1, 0
	for _, edit := range udiff.Lines(before, after) {
		number += strings.Count(before[done:edit.Start], "\n")
		for range strings.Lines(edit.New) {
			numbers, number = append(numbers, number), number+1
		}
		done = edit.End
	}
	return numbers
}
