// Package run is the journal that lets a flow stop at any step and go on in
// another process. Running a flow again returns the results that it had before.
package run

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"murmur8/internal/secret"
	"murmur8/internal/statefile"
)

// ErrDamaged is a step's result that cannot be read back.
var ErrDamaged = errors.New("the run's journal is damaged")

// A Run is an open journal. The process that has it holds the checkout's lock.
type Run struct {
	State
	Watch   func(Event)  // may be nil
	Person  Person       // nil without a terminal
	Secrets secret.Guard // kept out of events and the log

	unlock   func() error
	counts   map[string]int
	replayed bool // the latest step came from the journal
	live     bool // this process has started a step
	seal     string
	clock    time.Time
	worked   time.Duration
	logging  sync.Mutex
}

type record[T any] struct {
	// Each step names the seal of the one before, so a result that anyone planted ahead of the flow is not believed.
	Seal        string    `json:"seal"`
	After       string    `json:"after"`
	StartedAt   time.Time `json:"startedAt"`
	CompletedAt time.Time `json:"completedAt"`
	Result      T         `json:"result"`
}

// Step returns what work returned the first time that the flow came here.
// An error is not journalled, so the step is tried again on resume. A flow
// must see files, config and time only through steps.
func Step[T any](r *Run, name string, work func() (T, error)) (T, error) {
	return step(r, r.nextName(name), true, work)
}

// Do is Step for work that has no result.
func (r *Run) Do(name string, work func() error) error {
	_, err := Step(r, name, func() (struct{}, error) { return struct{}{}, work() })
	return err
}

// Halt returns cause the first time that the flow comes here, and nil on resume.
func (r *Run) Halt(cause error) error {
	if err := r.Do("halt", func() error { return nil }); err != nil || r.replayed {
		return err
	}
	return cause
}

func step[T any](r *Run, name string, isWork bool, work func() (T, error)) (T, error) {
	var rec record[T]
	file := r.Path("steps", name+".json")
	found, err := statefile.Read(file, &rec)
	if err != nil {
		return rec.Result, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if found = found && rec.After == r.seal; !found {
		r.live, rec = true, record[T]{Seal: rand.Text(), After: r.seal, StartedAt: time.Now()}
		if rec.Result, err = work(); err != nil {
			return rec.Result, err
		}
		rec.CompletedAt = time.Now()
		Failpoint("before " + name)
		if err := WriteJSON(file, rec); err != nil {
			return rec.Result, err
		}
		Failpoint("after " + name)
	}
	r.replayed, r.clock, r.seal = found, rec.CompletedAt, rec.Seal
	if isWork {
		r.worked += rec.CompletedAt.Sub(rec.StartedAt)
	}
	return rec.Result, nil
}

func (r *Run) nextName(name string) string {
	r.counts[name]++
	return fmt.Sprintf("%s-%d", name, r.counts[name])
}

// Replayed reports whether the latest step was done by an earlier process.
func (r *Run) Replayed() bool { return r.replayed }

// Now is when the latest step ended.
func (r *Run) Now() time.Time { return r.clock }

// Worked is the time spent in steps so far, which leaves out waiting for people.
func (r *Run) Worked() time.Duration { return r.worked }

// Emit tells the watcher what happened, and logs it.
func (r *Run) Emit(e Event) {
	e.Past, e.Text = !r.live, r.Secrets.Mask(e.Text)
	if !e.Past && e.Kind != Activity && e.Kind != Spent {
		r.log(e)
	}
	if r.Watch != nil {
		r.Watch(e)
	}
}

// EmitNow is Emit for what happens outside any step, and so is never a replay.
func (r *Run) EmitNow(e Event) {
	r.live = true
	r.Emit(e)
}

// A LoggedEvent is an event with its time.
type LoggedEvent struct {
	At time.Time `json:"at"`
	Event
}

// log is best effort: the journal, not the log, is what a resume needs.
func (r *Run) log(e Event) {
	r.logging.Lock()
	defer r.logging.Unlock()
	if file, err := os.OpenFile(r.Path("events.jsonl"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(LoggedEvent{time.Now(), e})
		_ = file.Close()
	}
}

// Events reads a run's log. A line that a crash cut short is passed over.
func (s State) Events() ([]LoggedEvent, error) {
	data, err := os.ReadFile(s.Path("events.jsonl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var events []LoggedEvent
	for line := range bytes.Lines(data) {
		var e LoggedEvent
		if json.Unmarshal(line, &e) == nil {
			events = append(events, e)
		}
	}
	return events, nil
}

// WriteJSON writes a file of a run in one move. It needs no lock of its own, as the run holds the checkout's.
func WriteJSON(file string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o600, renameio.WithTempDir(filepath.Dir(file)))
}
