package run

import (
	"encoding/json"
	"path/filepath"
	"time"
)

// Version is the journal's format. A journal of a newer one is refused.
const Version = 1

// Status is where a run stands.
type Status string

// The statuses of a run. A failed one can be resumed.
const (
	Running   Status = "running"
	Waiting   Status = "waiting"
	Succeeded Status = "success"
	Failed    Status = "failed"
	Aborted   Status = "user-aborted"
)

// State is the summary of a run that commands read without replaying it.
type State struct {
	Version   int             `json:"version"`
	ID        string          `json:"runId"`
	Flow      string          `json:"flow"`
	Slug      string          `json:"slug"`
	Project   string          `json:"project"`           // which checkout, and where in it
	Batch     string          `json:"batch,omitempty"`   // the id of the batch that it belongs to
	Members   []string        `json:"members,omitempty"` // its features, if it is a batch
	Options   json.RawMessage `json:"options"`
	StartedAt time.Time       `json:"startedAt"`
	UpdatedAt time.Time       `json:"updatedAt"`
	WorkedMs  int64           `json:"workedMs"`
	PID       int             `json:"pid"`

	Status       Status            `json:"status"`
	Stage        string            `json:"stage"`
	Question     *Question         `json:"question,omitempty"`
	Task         *Task             `json:"task,omitempty"`
	Seal         string            `json:"seal,omitempty"`     // of the step before the question or task
	Replies      map[string]string `json:"replies,omitempty"`  // the stage of each that was submitted, by digest
	WaitsFor     string            `json:"waitsFor,omitempty"` // if neither a question nor a task
	Reason       string            `json:"reason,omitempty"`   // why it failed or waits
	Conversing   bool              `json:"conversing,omitempty"`
	HasLeftovers bool              `json:"hasLeftovers,omitempty"` // worktrees that await a cleanup
	Aborting     bool              `json:"aborting,omitempty"`
	IsFinal      bool              `json:"final,omitempty"` // it failed, and there is nothing to resume
	PullRequest  string            `json:"pullRequest,omitempty"`
	CommitHash   string            `json:"commitHash,omitempty"`
	Cost         *float64          `json:"cost,omitempty"`

	dir string
}

// Over reports whether the run has ended for good.
func (s State) Over() bool { return s.Status == Succeeded || s.Status == Aborted || s.IsFinal }

// Path names a file in the run's folder.
func (s State) Path(elements ...string) string {
	return filepath.Join(append([]string{s.dir}, elements...)...)
}

// Save stores the run's summary.
func (r *Run) Save() error {
	r.UpdatedAt, r.WorkedMs = time.Now(), max(r.WorkedMs, r.worked.Milliseconds())
	return WriteJSON(r.Path("run.json"), r.State)
}

// Close lets another run use the checkout.
func (r *Run) Close() error { return r.unlock() }
