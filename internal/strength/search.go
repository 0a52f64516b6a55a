package strength

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"murmur8/internal/proof"
	"murmur8/internal/scratch"
	"murmur8/internal/testrun"
)

var errControl = errors.New("the tests do not pass in a scratch copy")

// A search runs mutants until it has learnt what the job asks.
type search struct {
	Job
	lines     map[string][]int
	source    *scratch.Source
	isLean    bool              // two workers, in copies without what the tests seem not to need
	code      map[string]string // the files to break
	tests     map[string]string
	mutations []mutation

	controlled chan struct{}   // closed when the unbroken copy has been tested
	judged     chan struct{}   // closed when the first mutant has been
	passing    map[string]bool // the keys of the tests that passed there
	patience   time.Duration   // after which a mutant is taken to hang

	mu         sync.Mutex
	order      *order
	unseen     []proof.Claim
	result     Result
	hasReacted bool // some mutant has made a difference, so the tests do run the copy's code
	wasProbed  bool
}

func newSearch(job Job, lines map[string][]int, source *scratch.Source, isLean bool) *search {
	return &search{Job: job, lines: lines, source: source, isLean: isLean, unseen: slices.Clone(job.Unseen), controlled: make(chan struct{}), judged: make(chan struct{})}
}

func (s *search) run(timed context.Context) (Result, error) {
	first, err := s.newCopy()
	if err != nil {
		return Result{}, err
	}
	defer first.Close()
	s.code, s.tests = read(first, slices.Collect(maps.Keys(s.lines))), read(first, s.TestFiles)
	for _, file := range slices.Sorted(maps.Keys(s.code)) {
		s.mutations = append(s.mutations, mutationsOf(file, s.code[file], s.lines[file])...)
	}
	if len(s.mutations) == 0 {
		s.result.Unusable = "no changed line of code can be broken"
		return s.finish(), nil
	}
	s.order = newOrder(slices.Clone(s.mutations), s.tests, s.Unseen)

	ctx, stop := context.WithCancel(timed)
	defer stop()
	var second sync.WaitGroup
	var secondErr error
	if s.isLean {
		second.Go(func() {
			var c *scratch.Copy
			if c, secondErr = s.newCopy(); secondErr == nil {
				defer c.Close()
				secondErr = s.work(ctx, stop, c)
			}
		})
	}
	if err = s.control(ctx, first); err == nil {
		s.awaitFirstMutant(ctx)
		err = s.work(ctx, stop, first)
	}
	if err != nil {
		stop()
	}
	second.Wait()
	if s.result.TimedOut = timed.Err() != nil && !s.isDone(); s.result.TimedOut {
		err = nil
	}
	return s.finish(), cmp.Or(err, secondErr)
}

// awaitFirstMutant lets the other worker end the run that it began with the control, which tends to leave few tests for the next.
func (s *search) awaitFirstMutant(ctx context.Context) {
	if s.isLean {
		select {
		case <-s.judged:
		case <-time.After(s.patience / 4):
		case <-ctx.Done():
		}
	}
}

func read(c *scratch.Copy, files []string) map[string]string {
	texts := map[string]string{}
	for _, file := range files {
		if data, err := os.ReadFile(filepath.Join(c.Root, file)); err == nil && testrun.IsSource(file) {
			texts[file] = string(data)
		}
	}
	return texts
}

func (s *search) isDone() bool { return len(s.unseen) == 0 && !s.All || s.result.Unusable != "" }

func (s *search) work(ctx context.Context, stop func(), c *scratch.Copy) error {
	for ctx.Err() == nil {
		s.mu.Lock()
		m, aim := s.order.next(s.unseen), s.aim()
		needsProbe := !s.hasReacted && !s.wasProbed && s.result.Counted > 0
		s.wasProbed = s.wasProbed || needsProbe
		s.mu.Unlock()
		if needsProbe {
			if err := s.probe(ctx, c); err != nil {
				return err
			}
		}
		if m == nil {
			return nil
		}
		report, ran, err := s.try(ctx, c, s.mutated(m), aim)
		if err != nil || ctx.Err() != nil {
			return err
		}
		s.mu.Lock()
		if s.judge(m, report, ran); s.isDone() {
			stop()
		}
		s.mu.Unlock()
	}
	return nil
}

// aim returns the tests that are worth running, or nil for all of the feature's.
func (s *search) aim() []proof.Claim {
	if s.All || s.result.Noticed == 0 {
		return nil
	}
	return slices.Clone(s.unseen)
}

func (s *search) mutated(m mutant) map[string]string {
	byFile, texts := map[string]mutant{}, map[string]string{}
	for _, one := range m {
		byFile[one.line.file] = append(byFile[one.line.file], one)
	}
	for file, mutations := range byFile {
		texts[file] = apply(s.code[file], mutations)
	}
	return texts
}

// probe ruins every changed file. Tests that pass even then run the code from
// somewhere else, such as an installed package, and no mutant could reach them.
func (s *search) probe(ctx context.Context, c *scratch.Copy) error {
	ruined := map[string]string{}
	for file := range s.code {
		ruined[file] = ")(\n"
	}
	report, ran, err := s.try(ctx, c, ruined, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if ran && len(s.failed(report)) == 0 && !s.hasReacted {
		s.result = Result{Tried: s.result.Tried, Unusable: "the tests do not load the changed files from a scratch copy"}
	}
	return err
}

func (s *search) failed(report testrun.Report) []testrun.Test {
	return slices.DeleteFunc(slices.Clone(report.Tests), func(t testrun.Test) bool { return t.Status != testrun.Failed || !s.passing[t.Key()] })
}

func (s *search) judge(m mutant, report testrun.Report, ran bool) {
	if s.isDone() {
		return
	}
	if s.result.Tried++; s.result.Tried == 1 {
		close(s.judged)
	}
	failed := s.failed(report)
	asserted := slices.DeleteFunc(assertedIn(s.Suite, report), func(t testrun.Test) bool { return !s.passing[t.Key()] })
	s.hasReacted = s.hasReacted || !ran || len(failed) > 0
	if ran {
		s.unseen = slices.DeleteFunc(s.unseen, func(c proof.Claim) bool { return hasAny(c, asserted) })
	}
	if !ran || slices.ContainsFunc(s.unseen, func(c proof.Claim) bool { return hasAny(c, failed) }) {
		s.order.split(m)
	}
	if !ran || len(failed) > 0 && len(asserted) == 0 {
		return
	}
	s.result.Counted++
	if len(asserted) > 0 {
		s.result.Noticed++
	}
	if l := m[0].line; len(m) == 1 && len(asserted) > 0 {
		l.isNoticed = true
	} else if len(m) == 1 && l.survivor == "" {
		l.survivor = cmp.Or(m[0].shown(), "(nothing)")
	}
}

func (s *search) finish() Result {
	r := s.result
	for _, c := range s.Unseen {
		if slices.ContainsFunc(s.unseen, func(u proof.Claim) bool { return u.ID == c.ID }) {
			r.NeverSeen = append(r.NeverSeen, c.ID)
		} else {
			r.Seen = append(r.Seen, c.ID)
		}
	}
	for i, m := range s.mutations {
		if l := m.line; s.All && r.Unusable == "" && l.survivor != "" && !l.isNoticed && (i == 0 || s.mutations[i-1].line != l) {
			r.Unnoticed = append(r.Unnoticed, Line{l.file, l.number, mutation{line: l}.shown(), l.survivor})
		}
	}
	return r
}
