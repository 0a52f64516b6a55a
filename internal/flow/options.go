package flow

import (
	"cmp"
	"errors"
	"time"

	"murmur8/internal/config"
	"murmur8/internal/testrun"
)

// StageNames are the pipeline's stages, in order.
var StageNames = []string{"alex", "cass", "nigel-spec", "nigel-tests", "codey-plan", "codey-implement"}

// PausePoints are the values of --pause-after.
var PausePoints = []string{"alex", "cass", "nigel", "codey-plan"}

// Options are the flags that a run began with. They are stored in its journal.
type Options struct {
	Request     string   `json:"request,omitempty"`
	Attachments []string `json:"attachments,omitempty"`
	PauseAfter  string   `json:"pauseAfter,omitempty"`
	FromStage   string   `json:"fromStage,omitempty"`

	Interactive     bool `json:"interactive,omitempty"`
	Yes             bool `json:"yes,omitempty"`
	NoCommit        bool `json:"noCommit,omitempty"`
	NoDiffPreview   bool `json:"noDiffPreview,omitempty"`
	NoFeedback      bool `json:"noFeedback,omitempty"`
	NoHistory       bool `json:"noHistory,omitempty"`
	NoValidate      bool `json:"noValidate,omitempty"`
	WithStories     bool `json:"withStories,omitempty"`
	SkipStories     bool `json:"skipStories,omitempty"`
	BusinessContext bool `json:"businessContext,omitempty"`
	Review          bool `json:"review,omitempty"`
	PullRequest     bool `json:"pullRequest,omitempty"`
	Issue           int  `json:"issue,omitempty"` // where the request came from

	OffersSuite bool    `json:"offersSuite,omitempty"` // to a project that has none
	TakesTurns  bool    `json:"takesTurns,omitempty"`  // with other features, once it has a plan
	Rework      *Rework `json:"rework,omitempty"`
	// Surrounding is the agent whose slash command began the run. It plays whoever has no agent set.
	Surrounding string `json:"surrounding,omitempty"`

	Limits
}

// Limits are the options that may change when a run is resumed, as no
// decision of the flow depends on them.
type Limits struct {
	Agent   string        `json:"agent,omitempty"`
	Model   string        `json:"model,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	Budget  float64       `json:"budget,omitempty"`
}

// Over returns these limits, with those that are not set taken from older.
func (l Limits) Over(older Limits) Limits {
	return Limits{cmp.Or(l.Agent, older.Agent), cmp.Or(l.Model, older.Model), cmp.Or(l.Timeout, older.Timeout), cmp.Or(l.Budget, older.Budget)}
}

// choice is who plays a persona: the flags first, then the configuration.
func (o Options) choice(cfg config.Agents, persona string) config.Choice {
	choice := cfg.For(persona)
	choice.Agent, choice.Model = cmp.Or(o.Agent, choice.Agent, o.Surrounding), cmp.Or(o.Model, choice.Model)
	return choice
}

// excuses reports whether a suite that could not be resolved is one that the run will offer to set up.
func (o Options) excuses(err error) bool { return o.OffersSuite && errors.Is(err, testrun.ErrNoSuite) }

// needsTests is false for a run that stops before Nigel, which a project with no tests yet can do.
func (o Options) needsTests() bool { return o.PauseAfter != "alex" && o.PauseAfter != "cass" }
