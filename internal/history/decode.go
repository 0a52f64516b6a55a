package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Stored is an entry as found in the file. Stages are most of its bytes and
// most commands need none, so they wait for EachStage or Whole.
type Stored struct {
	Entry
	JSON   string
	stages string
}

// decode reads an entry. Agents wrote many of them by hand, so it refuses only
// what no report could use, and takes a damaged detail as absent.
func decode(raw string) (*Stored, error) {
	object := gjson.Parse(raw)
	if !object.IsObject() {
		return nil, errors.New("it is not a JSON object")
	}
	s := &Stored{JSON: raw}
	for key, v := range object.ForEach {
		if v.Type != gjson.Null && !s.set(key.Str, v) {
			return nil, fmt.Errorf("%s cannot be %.40s", key.Str, v.Get("@ugly").Raw)
		}
	}
	if s.Slug == "" || s.Status == "" {
		return nil, errors.New("it needs a slug and a status, both text")
	}
	return s, nil
}

func (s *Stored) set(key string, v gjson.Result) (ok bool) {
	ok = true
	switch key {
	case "slug":
		s.Slug = v.Str
	case "status":
		s.Status = v.Str
	case "startedAt":
		s.StartedAt, ok = decodeTime(v)
	case "completedAt":
		s.CompletedAt, ok = decodeTime(v)
	case "totalDurationMs":
		s.TotalDurationMs, ok = decodeCount(v)
	case "commitHash":
		s.CommitHash = new(v.Str)
	case "stages":
		s.stages, ok = v.Raw, v.IsObject()
	case "failedStage":
		s.FailedStage = v.Str
	case "pausedAfter":
		s.PausedAfter = v.Str
	case "reason":
		s.Reason = v.Str
	case "totalTokens":
		s.TotalTokens = decodeTokens(v)
	case "totalCost":
		s.TotalCost = decodeAmount(v)
	case "runId":
		s.RunID = v.Str
	case "featureId":
		s.FeatureID = v.Str
	case "parentRunId":
		s.ParentRunID = v.Str
	case "type":
		s.Type = v.Str
	case "mode":
		s.Mode = v.Str
	case "questionCount", "revisionCount", "sessionDurationMs":
		s.Conversation = &Conversation{
			int(gjson.Get(s.JSON, "questionCount").Int()), int(gjson.Get(s.JSON, "revisionCount").Int()), gjson.Get(s.JSON, "sessionDurationMs").Int()}
	case "baseBranch":
		s.Batch = &Batch{}
		_ = json.Unmarshal([]byte(s.JSON), s.Batch) // what it cannot read stays in the file
	case "gates":
		for _, g := range v.ForEach {
			s.Gates = append(s.Gates, Gate{
				Reviewer: g.Get("reviewer").Str, About: g.Get("about").Str, Rating: int(g.Get("rating").Int()),
				Issues: decodeStrings(g.Get("issues")), Decision: g.Get("decision").Str, Channel: g.Get("channel").Str,
			})
		}
	case "feedback":
		s.Reviews = map[string]Feedback{}
		for reviewer, review := range v.ForEach {
			if f := decodeFeedback(review); f != nil {
				s.Reviews[reviewer.Str] = *f
			}
		}
	}
	return ok
}

// Whole returns the entry with its stages.
func (s *Stored) Whole() Entry {
	e := s.Entry
	if s.stages != "" {
		e.Stages = maps.Collect(s.EachStage)
	}
	return e
}

// EachStage yields the stages in file order.
func (s *Stored) EachStage(yield func(name string, stage Stage) bool) {
	for name, v := range gjson.Parse(s.stages).ForEach {
		if v.IsObject() && !yield(name.Str, decodeStage(v)) {
			return
		}
	}
}

func decodeStage(object gjson.Result) (s Stage) {
	for key, v := range object.ForEach {
		switch key.Str {
		case "startedAt":
			s.StartedAt, _ = decodeTime(v)
		case "completedAt":
			s.CompletedAt, _ = decodeTime(v)
		case "durationMs":
			s.DurationMs, _ = decodeCount(v)
		case "status":
			s.Status = v.Str
		case "sharedWith":
			s.SharedWith = v.Str
		case "failedAt":
			s.FailedAt, _ = decodeTime(v)
		case "attempts":
			s.Attempts = int(v.Int())
		case "lastStrategy":
			s.LastStrategy = v.Str
		case "feedbackContext":
			s.FeedbackContext = decodeStrings(v)
		case "stepsCompleted":
			s.StepsCompleted = int(v.Int())
		case "feedback":
			s.Feedback = decodeFeedback(v)
		case "tokens":
			s.Tokens = decodeTokens(v)
		case "cost":
			s.Cost = decodeAmount(v)
		}
	}
	return s
}

// decodeFeedback returns nil unless there is a rating from 1 to 5.
func decodeFeedback(object gjson.Result) *Feedback {
	var f Feedback
	for key, v := range object.ForEach {
		switch key.Str {
		case "about":
			f.About = v.Str
		case "rating":
			f.Rating = int(v.Int())
		case "issues":
			f.Issues = decodeStrings(v)
		case "recommendation":
			f.Recommendation = v.Str
		case "rec":
			f.Recommendation = cmp.Or(f.Recommendation, v.Str)
		case "confidence":
			f.Confidence = decodeAmount(v)
		}
	}
	if f.Rating < 1 || f.Rating > 5 {
		return nil
	}
	return &f
}

func decodeTokens(object gjson.Result) *Tokens {
	if !object.IsObject() {
		return nil
	}
	var t Tokens
	for key, v := range object.ForEach {
		switch key.Str {
		case "input":
			t.Input = v.Int()
		case "output":
			t.Output = v.Int()
		case "cacheRead":
			t.CacheRead = v.Int()
		case "cacheWrite":
			t.CacheWrite = v.Int()
		case "total":
			t.Total = v.Int()
		}
	}
	return &t
}

func decodeStrings(array gjson.Result) (items []string) {
	for _, v := range array.ForEach {
		if v.Str != "" {
			items = append(items, v.Str)
		}
	}
	return items
}

// decodeNumber also takes a number in quotes. The bound keeps sums finite.
func decodeNumber(v gjson.Result) (float64, bool) {
	n, ok := v.Num, v.Type == gjson.Number
	if v.Type == gjson.String {
		var err error
		n, err = strconv.ParseFloat(v.Str, 64)
		ok = err == nil
	}
	return n, ok && n > -1e15 && n < 1e15
}

// decodeCount reads a negative time, as left by a clock that was set back, as 0.
func decodeCount(v gjson.Result) (int64, bool) {
	if n, ok := decodeNumber(v); ok {
		return int64(max(n, 0)), true
	}
	return 0, false
}

func decodeAmount(v gjson.Result) *float64 {
	if n, ok := decodeNumber(v); ok && n >= 0 {
		return new(n)
	}
	return nil
}

func decodeTime(v gjson.Result) (Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(v.Str, " ", "T", 1)); err == nil {
			return Time{t.UTC()}, true
		}
	}
	return Time{}, false
}
