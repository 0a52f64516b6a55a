// Package report makes one HTML page of a project's features, their evidence and their runs.
package report

import (
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/history"
)

// A Report is all that the page shows.
type Report struct {
	Project  string
	Made     time.Time
	Features []*Feature
	Runs     []*Run // of the history, oldest first, whether or not their feature is still there
}

// Gather reads a project's documents, and its commits if it is in a repository.
// A document that cannot be read becomes a note on its feature.
func Gather(root string, entries []history.Entry) (*Report, error) {
	slugs := blueprint.Features(root)
	r := &Report{Project: filepath.Base(root), Made: time.Now(), Features: make([]*Feature, len(slugs)), Runs: runsOf(entries)}
	inParallel(len(slugs), func(i int) { r.Features[i] = readFeature(root, blueprint.Feature{Slug: slugs[i]}) })

	repo, err := git.Open(root)
	if err != nil && !errors.Is(err, git.ErrNotRepository) {
		return nil, err
	}
	return r, r.chainRuns(repo)
}

// Tally counts the criteria of all features.
func (r *Report) Tally() (all Tally) {
	for _, f := range r.Features {
		for verdict, n := range f.Tally {
			all[verdict] += n
		}
	}
	return all
}

// Proven counts the features whose proof is whole.
func (r *Report) Proven() (n int) {
	for _, f := range r.Features {
		if f.Status() == statusProven {
			n++
		}
	}
	return n
}

func inParallel(n int, do func(i int)) {
	var workers sync.WaitGroup
	count := runtime.GOMAXPROCS(0)
	for first := range count {
		workers.Go(func() {
			for i := first; i < n; i += count {
				do(i)
			}
		})
	}
	workers.Wait()
}
