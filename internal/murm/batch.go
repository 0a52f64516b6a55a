// Package murm builds many features at once, each in a worktree of its own, and
// lands them through a queue that tests the merged tree before the base branch moves.
package murm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/run"
	"murmur8/internal/statefile"
)

// Flow names a batch among the runs.
const Flow = "murm"

// MostFeatures bounds a batch, whatever its settings allow.
const MostFeatures = 250

// State is where a feature stands in its batch.
type State string

// The states of a feature.
const (
	Queued     State = "queued"
	Running    State = "running"
	Waiting    State = "waiting"
	Merging    State = "merging"
	Merged     State = "merged"
	Failed     State = "failed"
	Conflicted State = "conflict"
	Aborted    State = "aborted"
)

// A phase says which kind of run a feature needs next.
type phase string

const (
	specifying phase = "spec" // in the main checkout, as other features need the result or a person does
	building   phase = "build"
	reworking  phase = "rework"
)

// A Feature is one member of a batch.
type Feature struct {
	Slug    string   `json:"slug"`
	Request string   `json:"request,omitempty"` // from the backlog
	Needs   []string `json:"needs,omitempty"`

	State       State     `json:"state"`
	Reason      string    `json:"reason,omitempty"`
	TimedOut    bool      `json:"timedOut,omitempty"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	CompletedAt time.Time `json:"completedAt,omitzero"`

	Phase       phase        `json:"phase"`
	RunID       string       `json:"runId,omitempty"` // of this phase, once it has begun
	Runs        []string     `json:"runs,omitempty"`
	IsSpecified bool         `json:"specified,omitempty"`
	Rework      *flow.Rework `json:"rework,omitempty"`
	Reworks     int          `json:"reworks,omitempty"`

	Worktree  string      `json:"worktree,omitempty"`
	Branch    string      `json:"branch,omitempty"`
	IsForeign bool        `json:"foreign,omitempty"` // its branch was not made here, so it is never deleted
	Seeds     []git.Entry `json:"seeds,omitempty"`   // uncommitted files that were copied in
	Files     []string    `json:"files,omitempty"`   // of its plan, or of its rework
	HasTurn   bool        `json:"hasTurn,omitempty"`
	Source    git.Commit  `json:"source,omitempty"` // its branch's tip when it landed
	Landed    git.Commit  `json:"landed,omitempty"`
}

// IsSettled reports whether nothing more will be done for it.
func (f *Feature) IsSettled() bool { return f.State == Merged || f.State == Aborted }

// A Batch is the whole state of a murmuration. It is stored after every change.
type Batch struct {
	Version     int          `json:"version"`
	Base        string       `json:"base"`  // the ref that features land on
	Start       git.Tree     `json:"start"` // its tree when the batch began
	Concurrency int          `json:"concurrency"`
	InPlace     bool         `json:"inPlace,omitempty"` // one at a time, with no worktrees
	Options     flow.Options `json:"options"`
	Features    []*Feature   `json:"features"`
	Landing     *landing     `json:"landing,omitempty"`
	PullRequest *PullRequest `json:"pullRequest,omitempty"`
	SuiteRuns   int          `json:"suiteRuns"` // by the merge queue
}

// Load reads the batch of a run.
func Load(state run.State) (*Batch, error) {
	var b Batch
	file := state.Path("batch.json")
	if found, err := statefile.Read(file, &b); err != nil || !found {
		return nil, cmp.Or(err, fmt.Errorf("%s is missing", file))
	}
	return &b, nil
}

// Save stores the batch with its run.
func (b *Batch) Save(state run.State) error {
	return statefile.Update(state.Path("batch.json"), func([]byte) ([]byte, error) { return statefile.Marshal(b) })
}

// Feature returns the member with this slug, or nil.
func (b *Batch) Feature(slug string) *Feature {
	if i := slices.IndexFunc(b.Features, func(f *Feature) bool { return f.Slug == slug }); i >= 0 {
		return b.Features[i]
	}
	return nil
}

// Slugs names the members, in order.
func (b *Batch) Slugs() (slugs []string) {
	for _, f := range b.Features {
		slugs = append(slugs, f.Slug)
	}
	return slugs
}

// Count is how many members are in any of these states.
func (b *Batch) Count(states ...State) (n int) {
	for _, f := range b.Features {
		if slices.Contains(states, f.State) {
			n++
		}
	}
	return n
}

func savedRef(id, name string) string { return fmt.Sprintf("refs/murmur8/saved/%.8s/%s", id, name) }
