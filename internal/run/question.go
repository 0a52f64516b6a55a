package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Question is a request that only a person can answer.
type Question struct {
	ID      string   `json:"id"`
	Kind    string   `json:"kind"`
	Text    string   `json:"text"`
	Choices []string `json:"choices"` // none means free text
	// Routine is the choice that --yes makes. Empty means a person must answer.
	Routine string `json:"-"`
}

// A Person is someone at a terminal who can be asked at once.
type Person interface {
	// Ask returns a valid answer. It returns io.EOF if the person leaves
	// without one, and context.Canceled on Ctrl-C.
	Ask(ctx context.Context, q Question) (string, error)
}

// Match returns the choice that text names: in full, or by an unambiguous start.
func (q Question) Match(text string) (string, error) {
	text = strings.TrimSpace(text)
	if len(q.Choices) == 0 && text != "" {
		return text, nil
	}
	word := strings.ToLower(text)
	if slices.Contains(q.Choices, word) {
		return word, nil
	}
	matches := slices.DeleteFunc(slices.Clone(q.Choices), func(c string) bool { return !strings.HasPrefix(c, word) })
	if word != "" && len(matches) == 1 {
		return matches[0], nil
	}
	if len(q.Choices) == 0 {
		return "", fmt.Errorf("the answer is empty")
	}
	return "", fmt.Errorf("%q is not one of the choices: %s", text, strings.Join(q.Choices, ", "))
}
