package run

// EventKind says what an Event reports.
type EventKind string

// The kinds of event.
const (
	Began    EventKind = "began"    // a persona starts work; Text says on what
	Activity EventKind = "activity" // what is happening right now; views may drop these
	Finished EventKind = "finished" // a persona's work passed its checks; Text sums it up
	Skipped  EventKind = "skipped"  // a persona has nothing to do; Text says why
	Retried  EventKind = "retried"  // a check failed; Text is the reason
	Tested   EventKind = "tested"   // the engine ran tests; Text sums up, and Tests counts the feature's own
	Spent    EventKind = "spent"    // Cost is the run's total so far
	Note     EventKind = "note"
	Warning  EventKind = "warning"
)

// An Event is one thing that happened in a run. Text may come from an agent,
// so a view must treat it as text. It may have several lines.
type Event struct {
	Kind    EventKind `json:"kind"`
	Persona string    `json:"persona,omitempty"` // Alex, Cass, Nigel or Codey; empty for the engine
	Text    string    `json:"text,omitempty"`
	Tests   *Tally    `json:"tests,omitempty"`
	Cost    float64   `json:"cost,omitempty"` // US dollars
	// Past marks an event from before a resume. It restores a view's state and prints no line.
	Past bool `json:"-"`
}

// A Tally counts the feature's own tests.
type Tally struct {
	Red   int `json:"red"`
	Green int `json:"green"`
}
