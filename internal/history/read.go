package history

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/tidwall/gjson"

	"murmur8/internal/statefile"
)

// Path returns where a project keeps its history.
func Path(root string) string { return filepath.Join(root, ".claude", "pipeline-history.json") }

// Load returns the entries in file order, and an error for each malformed one.
func Load(root string) (entries []Entry, skipped []error, err error) {
	return Collect(root, func(s *Stored) (Entry, bool) { return s.Whole(), true })
}

// Collect is Load for callers that keep only part of each entry, or only some
// entries. Pick is called from several goroutines at once.
func Collect[T any](root string, pick func(*Stored) (T, bool)) (picked []T, skipped []error, err error) {
	var (
		spans  []span
		all    []T
		kept   []bool
		faults []error
	)
	data, err := statefile.Scan(Path(root), func(data []byte) {
		spans = split(view(data))
		all, kept, faults = make([]T, len(spans)), make([]bool, len(spans)), make([]error, len(spans))
		inParallel(len(spans), func(i int) {
			var s *Stored
			if s, faults[i] = decode(spans[i].in(view(data))); s != nil {
				all[i], kept[i] = pick(s)
			}
		})
	})
	if err := cmp.Or(err, checkArray(root, data)); err != nil {
		return nil, nil, err
	}

	text := view(data)
	picked = all[:0]
	line, counted := 1, 0
	for i, at := range spans {
		if kept[i] {
			picked = append(picked, all[i])
		} else if faults[i] != nil {
			line, counted = line+strings.Count(text[counted:at.start], "\n"), at.start
			skipped = append(skipped, fmt.Errorf("%s:%d: entry %d is left out: %w", Path(root), line, i+1, faults[i]))
		}
	}
	return picked, skipped, nil
}

func inParallel(n int, do func(i int)) {
	var workers sync.WaitGroup
	share := max(n/runtime.GOMAXPROCS(0)+1, 500)
	for first := 0; first < n; first += share {
		workers.Go(func() {
			for i := first; i < min(first+share, n); i++ {
				do(i)
			}
		})
	}
	workers.Wait()
}

func checkArray(root string, data []byte) error {
	if data != nil && !gjson.Parse(view(data)).IsArray() {
		return statefile.Invalid(Path(root), data, 0, errors.New("expected a JSON array of runs"))
	}
	return nil
}

// view shares the bytes, because a copy would double the memory for a large
// history. Nothing read from the view may be used once they have changed.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// span is where one entry lies in the file.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

func split(text string) (spans []span) {
	for _, v := range gjson.Parse(text).ForEach {
		spans = append(spans, span{v.Index, v.Index + len(v.Raw)})
	}
	return spans
}
