package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"murmur8/internal/statefile"
)

const queueLimit = 50

// Queued returns the entries that wait to be sent again, oldest first.
func (s Settings) Queued() (entries []json.RawMessage, err error) {
	_, err = statefile.Read(s.QueuePath, &entries)
	return entries, err
}

// Resent is the outcome of Resend.
type Resent struct {
	Attempted, Delivered, Remaining int
	Dropped                         []error // why each was given up
	Obstacle                        error   // why the first of the remaining stays
}

// Resend sends the queue in order, if telemetry is on. It stops at a server
// that does not answer, rather than wait for it once for each entry.
func (s Settings) Resend(ctx context.Context) (Resent, error) {
	if s.URL == nil {
		return Resent{}, nil
	}
	entries, err := s.Queued()
	if err != nil {
		return Resent{}, err
	}
	result := Resent{Remaining: len(entries)}
	for _, entry := range entries {
		result.Attempted++
		_, err := s.send(ctx, []byte(cmp.Or(gjson.GetBytes(entry, "run|@ugly").Raw, compact(entry))))
		switch {
		case err == nil:
			result.Delivered++
		case isFinal(err):
			result.Dropped = append(result.Dropped, err)
		default:
			result.Obstacle = cmp.Or(result.Obstacle, err)
			if _, answered := errors.AsType[refusal](err); answered {
				continue
			}
			return result, nil
		}
		if err := s.dequeue(entry); err != nil {
			return result, err
		}
		result.Remaining--
	}
	return result, nil
}

func (s Settings) enqueue(runID string, body []byte) error {
	entry, err := statefile.Marshal(struct {
		RunID string          `json:"runId"`
		Run   json.RawMessage `json:"run"`
	}{runID, body})
	if err != nil {
		return err
	}
	return s.changeQueue(func(entries []json.RawMessage) []json.RawMessage {
		entries = append(entries, entry)
		return entries[max(0, len(entries)-queueLimit):]
	})
}

// dequeue goes by content, since a run may have changed the queue during the request.
func (s Settings) dequeue(entry json.RawMessage) error {
	sent := compact(entry)
	return s.changeQueue(func(entries []json.RawMessage) []json.RawMessage {
		if i := slices.IndexFunc(entries, func(e json.RawMessage) bool { return compact(e) == sent }); i >= 0 {
			return slices.Delete(entries, i, i+1)
		}
		return entries
	})
}

func (s Settings) changeQueue(change func([]json.RawMessage) []json.RawMessage) error {
	return statefile.Update(s.QueuePath, func([]byte) ([]byte, error) {
		entries, err := s.Queued()
		if err != nil {
			return nil, err
		}
		return statefile.Marshal(append([]json.RawMessage{}, change(entries)...))
	})
}

func compact(doc []byte) string { return gjson.GetBytes(doc, "@ugly").Raw }
