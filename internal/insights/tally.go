package insights

import (
	"fmt"

	"murmur8/internal/statefile"
)

// Tally sums numbers by name, and keeps the names in the order first seen.
type Tally struct {
	Names []string
	Of    map[string]float64
}

func (t *Tally) add(name string, n float64) {
	if t.Of == nil {
		t.Of = map[string]float64{}
	}
	if _, seen := t.Of[name]; !seen {
		t.Names = append(t.Names, name)
	}
	t.Of[name] += n
}

// topStages returns the analysed stages that share the largest sum above 0.
func (t Tally) topStages() (names []string, sum float64) {
	names = []string{}
	for _, stage := range stages {
		if n := t.Of[stage]; n > sum {
			names, sum = []string{stage}, n
		} else if n == sum && n > 0 {
			names = append(names, stage)
		}
	}
	return names, sum
}

// MarshalJSON writes an object with the names in order.
func (t Tally) MarshalJSON() ([]byte, error) {
	out := []byte("{")
	for i, name := range t.Names {
		key, err := statefile.Marshal(name)
		if err != nil {
			return nil, err
		}
		value, err := statefile.Marshal(t.Of[name])
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, "%s:%s", key, value)
	}
	return append(out, '}'), nil
}

func failuresByStage(runs []Run) (t Tally) {
	for r := range each(runs, func(r *Run) bool { return r.failedStage != "" }) {
		t.add(r.failedStage, 1)
	}
	return t
}
