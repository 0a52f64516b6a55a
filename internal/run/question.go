package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ErrWaiting ends a process whose run cannot go on until someone acts.
var ErrWaiting = errors.New("the run is waiting")

// A Question is a request that only a person can answer.
type Question struct {
	ID      string   `json:"id"`
	Kind    string   `json:"kind"`
	Text    string   `json:"text"`
	Choices []string `json:"choices"`
	// Open questions also take the person's own words. Their text is Markdown.
	Open     bool   `json:"open,omitempty"`
	HasPatch bool   `json:"hasDiff,omitempty"` // a full diff is on offer
	Draft    string `json:"draft,omitempty"`   // a file that the person may edit before answering
	// Unsent is where a terminal keeps what has been typed and not yet sent.
	Unsent string `json:"-"`
	// Routine questions are answered by --yes, with their first choice.
	Routine bool `json:"-"`
}

// ByFlag is the channel of the answers that --yes gives.
const ByFlag = "flag"

// An Answer is a reply to a question, and how it came.
type Answer struct {
	Text    string `json:"text"`
	Channel string `json:"channel"` // terminal, command, host, or flag for --yes
}

// A Person is someone at a terminal who can be asked at once.
type Person interface {
	// Ask returns a valid answer. It returns io.EOF if the person leaves
	// without one, and context.Canceled on Ctrl-C.
	Ask(ctx context.Context, q Question) (string, error)
}

var (
	waysToAgree  = []string{"yes", "y", "ok", "approve", "continue", "proceed"}
	waysToRefuse = []string{"no", "n", "cancel"}
)

// Match returns the choice that text names: in full, by an unambiguous start,
// or as a plain yes or no where that can only mean one thing.
func (q Question) Match(text string) (string, error) {
	text = strings.TrimSpace(text)
	word := strings.ToLower(text)
	if q.Open {
		return q.matchOpen(text)
	}
	for _, names := range []func(choice string) bool{
		func(choice string) bool { return choice == word },
		func(choice string) bool {
			return slices.Contains(waysToAgree, word) && (slices.Contains(waysToAgree, choice) || len(q.Choices) == 2 && choice != "abort")
		},
		func(choice string) bool {
			return slices.Contains(waysToRefuse, word) && len(q.Choices) == 2 && choice == "abort"
		},
		func(choice string) bool { return word != "" && strings.HasPrefix(choice, word) },
	} {
		matches := slices.DeleteFunc(slices.Clone(q.Choices), func(choice string) bool { return !names(choice) })
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	return "", fmt.Errorf("%q is not one of the choices: %s", text, strings.Join(q.Choices, ", "))
}

// matchOpen returns a choice, followed by any text after a /command, or else the text itself.
func (q Question) matchOpen(text string) (string, error) {
	if text == "" {
		return "", errors.New("the answer is empty")
	}
	first := strings.Fields(text)[0]
	name, isCommand := strings.CutPrefix(strings.ToLower(first), "/")
	rest := text[len(first):]
	// A path, as in a pasted log, is no command.
	if isCommand = isCommand && name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") == ""; !isCommand && rest != "" {
		return text, nil
	}
	switch name = strings.TrimRight(name, ".!"); {
	case slices.Contains(waysToAgree, name):
		name = "approve"
	case name == "cancel":
		name = "abort"
	case slices.Contains(waysToRefuse, name):
		name = "reject"
	}
	i := slices.IndexFunc(q.Choices, func(choice string) bool { return strings.TrimPrefix(choice, "/") == name })
	switch {
	case i >= 0 && (rest == "" || name == "change"):
		return q.Choices[i] + rest, nil
	case i >= 0:
		return "", fmt.Errorf("%s takes no text after it", first)
	case isCommand:
		return "", fmt.Errorf("%s is not a command here. Use %s, or your own words", first, strings.Join(q.Choices, ", "))
	}
	return text, nil
}

// Ask returns the answer to q: from the journal, the inbox, --yes or the
// person, in that order. With none of them it returns ErrWaiting.
func (r *Run) Ask(ctx context.Context, q Question, yes bool) (Answer, error) {
	q.ID, q.Text = r.nextName("ask-"+q.Kind), r.Secrets.Mask(q.Text)
	q.Unsent = r.Path(q.ID + ".unsent")
	return step(r, q.ID, false, func() (Answer, error) {
		answer, err := r.obtain(ctx, q, yes)
		if err != nil {
			return answer, err
		}
		r.log(Event{Kind: Note, Text: fmt.Sprintf("%s\nAnswer (%s): %s", q.Text, answer.Channel, r.Secrets.Mask(answer.Text))})
		r.Question = nil
		return answer, r.Save()
	})
}

func (r *Run) obtain(ctx context.Context, q Question, yes bool) (Answer, error) {
	if answer, found := r.mail(r.seal); found {
		return answer, nil
	}
	if r.Aborting {
		return Answer{"abort", "command"}, nil
	}
	if yes && q.Routine {
		return Answer{q.Choices[0], ByFlag}, nil
	}
	r.Question, r.Seal = &q, r.seal
	if r.Person == nil {
		return Answer{}, ErrWaiting
	}
	if err := r.Save(); err != nil {
		return Answer{}, err
	}
	text, err := r.Person.Ask(ctx, q)
	if errors.Is(err, io.EOF) {
		err = ErrWaiting
	}
	return Answer{text, "terminal"}, err
}
