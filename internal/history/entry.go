// Package history keeps the record of runs in .claude/pipeline-history.json.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidwall/sjson"

	"murmur8/internal/statefile"
)

// Entry is one run, or one batch of runs.
type Entry struct {
	Slug            string   `json:"slug"`
	Status          string   `json:"status"`
	StartedAt       Time     `json:"startedAt,omitzero"`
	CompletedAt     Time     `json:"completedAt,omitzero"`
	TotalDurationMs int64    `json:"totalDurationMs"`
	CommitHash      *string  `json:"commitHash"`
	Stages          Stages   `json:"stages,omitempty"`
	FailedStage     string   `json:"failedStage,omitempty"`
	PausedAfter     string   `json:"pausedAfter,omitempty"`
	Reason          string   `json:"reason,omitempty"`
	TotalTokens     *Tokens  `json:"totalTokens,omitempty"`
	TotalCost       *float64 `json:"totalCost,omitempty"`
	RunID           string   `json:"runId,omitempty"`
	FeatureID       string   `json:"featureId,omitempty"`
	ParentRunID     string   `json:"parentRunId,omitempty"`
	Type            string   `json:"type,omitempty"`
	Mode            string   `json:"mode,omitempty"`
	Gates           []Gate   `json:"gates,omitempty"`
	*Conversation
	*Batch
	// Reviews is feedback by reviewer, where the original's slash command put it.
	Reviews map[string]Feedback `json:"feedback,omitempty"`
}

// Batch is what the entry of a parallel run has in place of stages.
type Batch struct {
	BaseBranch string   `json:"baseBranch"`
	Features   []Member `json:"features"`
	Summary    Summary  `json:"summary"`
}

// Member is one feature of a batch.
type Member struct {
	Slug        string `json:"slug"`
	Status      string `json:"status"`
	StartedAt   Time   `json:"startedAt,omitzero"`
	CompletedAt Time   `json:"completedAt,omitzero"`
}

// Summary counts a batch's features.
type Summary struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
	Conflicts int `json:"conflicts"`
}

// Conversation measures the talk with Alex in an interactive run.
type Conversation struct {
	QuestionCount     int   `json:"questionCount"`
	RevisionCount     int   `json:"revisionCount"`
	SessionDurationMs int64 `json:"sessionDurationMs"`
}

// Latest returns a feature's entry that was completed last.
func Latest(entries []Entry, slug string) (latest Entry, found bool) {
	for _, e := range entries {
		if e.Slug == slug && !e.CompletedAt.Before(latest.CompletedAt.Time) {
			latest, found = e, true
		}
	}
	return latest, found
}

// IsBatch tells the summary of a parallel run from the runs of its features.
func (e *Entry) IsBatch() bool { return e.Mode == "murmuration" }

// Stage is one stage of a run. When one agent call delivers two stages, the
// first names the second in SharedWith, and the second holds time and cost.
type Stage struct {
	StartedAt       Time      `json:"startedAt,omitzero"`
	CompletedAt     Time      `json:"completedAt,omitzero"`
	DurationMs      int64     `json:"durationMs"`
	Status          string    `json:"status,omitempty"`
	SharedWith      string    `json:"sharedWith,omitempty"`
	FailedAt        Time      `json:"failedAt,omitzero"`
	Attempts        int       `json:"attempts,omitempty"`
	LastStrategy    string    `json:"lastStrategy,omitempty"`
	FeedbackContext []string  `json:"feedbackContext,omitempty"`
	StepsCompleted  int       `json:"stepsCompleted,omitempty"`
	Feedback        *Feedback `json:"feedback,omitempty"`
	Tokens          *Tokens   `json:"tokens,omitempty"`
	Cost            *float64  `json:"cost,omitempty"`
}

// Tokens is measured usage. Input does not include cache reads or writes.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead,omitempty"`
	CacheWrite int64 `json:"cacheWrite,omitempty"`
	Total      int64 `json:"total,omitempty"`
}

// Feedback is a reviewer's rating of the persona before it.
type Feedback struct {
	About          string   `json:"about,omitempty"`
	Rating         int      `json:"rating"`
	Issues         Issues   `json:"issues"`
	Recommendation string   `json:"recommendation,omitempty"`
	Confidence     *float64 `json:"confidence,omitempty"`
}

// Gate is what the user decided at a tripped quality gate.
type Gate struct {
	Reviewer string `json:"reviewer"`
	About    string `json:"about"`
	Rating   int    `json:"rating"`
	Issues   Issues `json:"issues"`
	Decision string `json:"decision"`
	Channel  string `json:"channel,omitempty"`
}

// Issues are a reviewer's issue codes.
type Issues []string

// MarshalJSON writes no issues as [], since readers expect an array.
func (i Issues) MarshalJSON() ([]byte, error) {
	return statefile.Marshal(append([]string{}, i...))
}

// Stages holds a run's stages by name.
type Stages map[string]Stage

// StageNames lists the stages in pipeline order. Older runs have one for Nigel.
func StageNames() []string {
	return []string{"alex", "cass", "nigel", "nigel-spec", "nigel-tests", "codey-plan", "codey-implement"}
}

// Names returns the stage names in pipeline order, with unknown ones last.
func (s Stages) Names() []string {
	rank := func(name string) uint { return uint(slices.Index(StageNames(), name)) }
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
}

// MarshalJSON writes the stages in pipeline order, without unknown durations.
func (s Stages) MarshalJSON() ([]byte, error) {
	out := "{}"
	for _, name := range s.Names() {
		stage := s[name]
		data, err := statefile.Marshal(stage)
		if err == nil && stage.DurationMs == 0 && stage.SharedWith == "" && stage.CompletedAt.IsZero() {
			data, err = sjson.DeleteBytes(data, "durationMs")
		}
		if err == nil {
			out, err = setKey(out, name, string(data))
		}
		if err != nil {
			return nil, err
		}
	}
	return []byte(out), nil
}

// Time is stored as ISO 8601 in UTC, with milliseconds.
type Time struct{ time.Time }

// MarshalJSON writes the stored form.
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// Duration formats milliseconds as "42s" or "74m 20s".
func Duration(ms int64) string {
	seconds := ms / 1000
	if seconds < 60 {
		return fmt.Sprintf("%ds", seconds)
	}
	return fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
}

// Money formats US dollars as "$0.088", or "N/A" when the cost is unknown.
func Money(cost *float64) string {
	if cost == nil {
		return "N/A"
	}
	return fmt.Sprintf("$%.3f", math.Round(*cost*1000)/1000)
}
