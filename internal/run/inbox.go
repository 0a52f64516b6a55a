package run

import (
	"crypto/sha256"
	"fmt"

	"murmur8/internal/statefile"
)

// A Task is a request that the agent which the user is talking to carries out.
type Task struct {
	ID         string `json:"id"`
	Stage      string `json:"stage"`
	PromptFile string `json:"promptFile"`
	ReplyFile  string `json:"replyFile"`
}

// A letter answers the request that a run waits on. It names the journal's
// last seal, so it cannot be written ahead of the request or used twice.
type letter struct {
	Seal   string `json:"seal"`
	Answer Answer `json:"answer"`
}

// Answer leaves the answer to the waiting question, for the run to find when it goes on.
func (s State) Answer(text, channel string) error {
	if s.Question == nil {
		return fmt.Errorf("%s has no question waiting. Go on with it: murmur8 resume %[1]s", s.Slug)
	}
	choice, err := s.Question.Match(text)
	if err != nil {
		return err
	}
	return WriteJSON(s.Path("inbox.json"), letter{s.Seal, Answer{choice, channel}})
}

// Submit leaves the reply to the waiting task.
func (s State) Submit(reply string) error {
	return WriteJSON(s.Path("inbox.json"), letter{s.Seal, Answer{reply, "host"}})
}

// HasMail reports whether the request that the run waits on has been answered.
func (s State) HasMail() bool {
	_, found := s.mail(s.Seal)
	return found && (s.Question != nil || s.Task != nil)
}

func (s State) mail(seal string) (Answer, bool) {
	var l letter
	found, err := statefile.Read(s.Path("inbox.json"), &l)
	return l.Answer, found && err == nil && l.Seal == seal
}

// StageOfReply names the stage of an earlier task that had this very reply, if one had.
func (s State) StageOfReply(reply string) string { return s.Replies[digest(reply)] }

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// Delegate returns the reply to a task, or ErrWaiting until there is one. Call it inside a step.
func (r *Run) Delegate(task Task) (string, error) {
	if answer, found := r.mail(r.seal); found {
		if r.Task = nil; r.Replies == nil {
			r.Replies = map[string]string{}
		}
		r.Replies[digest(answer.Text)] = task.Stage
		return answer.Text, r.Save()
	}
	r.Task, r.Seal = &task, r.seal
	return "", ErrWaiting
}
