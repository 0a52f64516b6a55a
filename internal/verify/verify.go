// Package verify checks finished features again, or replays a branch, with no model.
package verify

import (
	"context"
	"fmt"
	"slices"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/proof"
	"murmur8/internal/strength"
	"murmur8/internal/testrun"
)

// Options say what to verify.
type Options struct {
	Root     string
	Stack    config.Stack
	Slugs    []string // none means all
	Base     string   // a ref to replay the branch against
	Strength bool
	Progress func(text string)
}

// A Status is the verdict on one feature.
type Status string

// The statuses. Only Broken fails.
const (
	Holds    Status = "holds"
	Changed  Status = "changed" // it holds, but not with the files that were proven
	Unproven Status = "unproven"
	NotBuilt Status = "not built"
	Broken   Status = "broken"
)

// A Result is all that was found.
type Result struct {
	Success  bool      `json:"success"`
	Command  string    `json:"command,omitempty"`
	Features []Feature `json:"features"`
	Branch   *Branch   `json:"branch,omitempty"`
	Output   string    `json:"output,omitempty"` // the runner's, if something failed
}

// Findings are what is said of a feature or a branch. Any problem is a failure.
type Findings struct {
	Problems []string         `json:"problems,omitempty"`
	Notes    []string         `json:"notes,omitempty"`
	Strength *strength.Result `json:"strength,omitempty"`
}

// A Feature is one feature's result.
type Feature struct {
	Slug    string   `json:"slug"`
	Status  Status   `json:"status"`
	Rows    []Row    `json:"rows,omitempty"`
	Changed []string `json:"changed,omitempty"` // files that are not as the evidence has them
	Findings
}

// A Row is one test, of a criterion or of a branch.
type Row struct {
	Criterion string        `json:"criterion,omitempty"`
	Title     string        `json:"title,omitempty"`
	Test      string        `json:"test,omitempty"`
	Files     []string      `json:"files,omitempty"`
	Before    proof.Outcome `json:"before,omitempty"` // only if it was replayed
	After     proof.Outcome `json:"after"`
}

// Run verifies. What does not hold is in the result; an error is a check that could not be made.
func Run(ctx context.Context, o Options) (Result, error) {
	p, err := load(o)
	if err != nil {
		return Result{}, err
	}
	result := Result{Features: []Feature{}}
	if o.Base != "" {
		err = p.replay(ctx, &result)
	} else {
		err = p.rerun(ctx)
	}
	result.Command, result.Success = p.suite.Command, result.Branch == nil || len(result.Branch.Problems) == 0
	for _, f := range p.chosen {
		if len(f.Problems) > 0 {
			f.Status, result.Success = Broken, false
		}
		result.Features = append(result.Features, f.Feature)
	}
	if !result.Success && p.green.ExitCode != 0 {
		result.Output = p.green.Output
	}
	return result, err
}

// A project is the features and their tests' results as they are now.
type project struct {
	Options
	all, chosen []*feature
	suite       testrun.Suite
	green       testrun.Report
}

func load(o Options) (*project, error) {
	p := &project{Options: o}
	for _, slug := range blueprint.Features(o.Root) {
		f := readFeature(o.Root, slug)
		if p.all = append(p.all, f); len(o.Slugs) == 0 || slices.Contains(o.Slugs, slug) {
			p.chosen = append(p.chosen, f)
		}
	}
	if len(p.all) == 0 && o.Base == "" {
		return nil, fmt.Errorf("%s has no feature to verify. To check a branch's new tests, use `murmur8 verify --base main`", o.Root)
	}
	return p, nil
}

func (p *project) rerun(ctx context.Context) (err error) {
	var only []string
	needsSuite, needsAll := false, false
	for _, f := range p.chosen {
		needsSuite = needsSuite || len(f.rows) > 0
		// Where a file has gone, its tests may have moved.
		needsAll = needsAll || len(f.rows) > 0 && (f.record == nil || len(p.sources(f.files)) < len(f.files))
		only = append(only, f.files...)
	}
	if needsAll {
		only = nil
	}
	if needsSuite {
		if p.suite, err = testrun.Resolve(p.Root, p.Stack); err != nil {
			return err
		}
		p.Progress("Running " + p.suite.Command)
		if p.green, err = p.suite.Run(ctx, p.Root, slices.Compact(slices.Sorted(slices.Values(only)))); err != nil {
			return err
		}
	}
	for _, f := range p.chosen {
		p.findFiles(f)
		p.judge(f)
	}
	if p.Strength {
		return p.strengthOfFeatures(ctx)
	}
	return nil
}

func (f *Findings) problem(lead string, items ...string) {
	f.Problems = listed(f.Problems, lead, items)
}

func (f *Findings) note(lead string, items ...string) { f.Notes = listed(f.Notes, lead, items) }

func listed(sentences []string, lead string, items []string) []string {
	if len(items) == 0 {
		return sentences
	}
	return append(sentences, lead+": "+proof.Sample(items)+".")
}
