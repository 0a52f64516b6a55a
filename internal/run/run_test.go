package run

import (
	"errors"
	"os/exec"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"murmur8/internal/git"
)

func newStore(t *testing.T) *Store {
	dir := t.TempDir()
	if out, err := exec.Command("git", "init", "-q", dir).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	repo, err := git.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return NewStore(repo)
}

// However often a flow is cut short, each step is done once and keeps its result.
func TestStepsAreDoneOnce(t *testing.T) {
	store := newStore(t)
	errStop := errors.New("stop")
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "a-1"}), 1, 5).Draw(t, "steps")
		r, err := store.Create("test", "x", nil)
		var done, results []int
		for stopped := errStop; stopped != nil; {
			if err != nil || r.Save() != nil {
				t.Fatal(err)
			}
			budget := rapid.IntRange(1, 3).Draw(t, "steps before a stop")
			results, stopped = nil, nil
			for i := 0; i < len(names) && stopped == nil; i++ {
				var result int
				result, stopped = Step(r, names[i], func() (int, error) {
					if budget--; budget < 0 {
						return 0, errStop
					}
					done = append(done, i)
					return i, nil
				})
				results = append(results, result)
			}
			if _ = r.Close(); stopped != nil {
				r, err = store.Open(r.State)
			}
		}
		if len(done) != len(names) || !slices.Equal(done, results) {
			t.Fatalf("did %v and returned %v", done, results)
		}
	})
}

func TestPruneKeepsUnfinishedAndRecentRuns(t *testing.T) {
	store := newStore(t)
	for i := range keptRuns + 3 {
		r, err := store.Create("test", "x", nil)
		if err != nil {
			t.Fatal(err)
		}
		if r.Status = Succeeded; i == 0 {
			r.Status = Waiting
		}
		if err := errors.Join(r.Save(), r.Close(), store.Prune()); err != nil {
			t.Fatal(err)
		}
	}
	if states, _ := store.List(); len(states) != keptRuns+1 || states[keptRuns].Status != Waiting {
		t.Errorf("kept %d runs, want the newest %d and the one that waits", len(states), keptRuns)
	}
}

func TestMatchInConversation(t *testing.T) {
	q := Question{Open: true, Choices: []string{"/approve", "/change", "/abort"}}
	for text, want := range map[string]string{
		"YES": "/approve", "/Approve": "/approve", "cancel": "/abort", "/CHANGE Less\nof it": "/change Less\nof it",
		"yes, but less": "yes, but less", "/usr/lib/x.go:3 panics": "/usr/lib/x.go:3 panics", "a": "a",
		" ": "", "/aprove": "", "/approve but less": "",
	} {
		if got, err := q.Match(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	preview, gate, stray := []string{"commit", "abort"}, []string{"review", "proceed", "revise", "abort"}, []string{"keep", "undo", "abort"}
	for _, c := range []struct {
		choices    []string
		text, want string
	}{
		{preview, " COMMIT ", "commit"}, {preview, "c", "commit"}, {preview, "yes", "commit"}, {preview, "n", "abort"}, {preview, "", ""},
		{gate, "continue", "proceed"}, {gate, "rev", ""}, {gate, "no", ""}, {stray, "yes", ""},
	} {
		if got, err := (Question{Choices: c.choices}).Match(c.text); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%q among %v = %q, %v; want %q", c.text, c.choices, got, err, c.want)
		}
	}
}
