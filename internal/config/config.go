// Package config reads and changes the six configuration files in .claude/.
// One table of keys (keys.go) drives loading, showing, setting and completion.
package config

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"murmur8/internal/history"
	"murmur8/internal/statefile"
)

// All is the configuration that a run needs.
type All struct {
	Stack    Stack    `json:"stack"`
	Retry    Retry    `json:"retry"`
	Feedback Feedback `json:"feedback"`
	Cost     Cost     `json:"cost"`
	Agents   Agents   `json:"agent"`
	Murm     Murm     `json:"murm"`
	// Warnings name keys that were found in the files but mean nothing.
	Warnings []string `json:"-"`
}

// Stack describes the project and how to run its tests.
type Stack struct {
	Language       string        `json:"language"`
	Runtime        string        `json:"runtime"`
	PackageManager string        `json:"packageManager"`
	Frameworks     []string      `json:"frameworks"`
	TestRunner     string        `json:"testRunner"`
	TestCommand    string        `json:"testCommand"`
	Linter         string        `json:"linter"`
	Tools          []string      `json:"tools"`
	TestPatterns   []string      `json:"testPatterns,omitempty"`
	TestReport     string        `json:"testReport,omitempty"`
	TestTimeout    time.Duration `json:"testTimeout,omitempty"`
	Suites         []Suite       `json:"suites,omitempty"`
	Checks         []string      `json:"checks,omitzero"` // nil asks for detection, and empty for none

	// Load fills in both, so that a detected stack's file need not hold them.
	Strength        *bool         `json:"strength,omitempty"`
	StrengthTimeout time.Duration `json:"strengthTimeout,omitempty"`
}

// Suite is one of a project's several test suites.
type Suite struct {
	Dir     string `json:"dir"`
	Command string `json:"command,omitempty"`
	Format  string `json:"format,omitempty"` // a runner's name, or "junit"
	Report  string `json:"report,omitempty"` // a glob under Dir
}

// Retry says how often, and how, a failed stage is tried again.
type Retry struct {
	MaxRetries           int                 `json:"maxRetries"`
	WindowSize           int                 `json:"windowSize"`
	HighFailureThreshold float64             `json:"highFailureThreshold"`
	Strategies           map[string][]string `json:"strategies"`
}

// Feedback configures the quality gates.
type Feedback struct {
	MinRatingThreshold float64           `json:"minRatingThreshold"`
	Enabled            bool              `json:"enabled"`
	IssueMappings      map[string]string `json:"issueMappings"`
}

// Cost holds the prices used when an agent reports tokens but no price.
type Cost struct {
	InputPricePerMillion  float64 `json:"inputPricePerMillion"`
	OutputPricePerMillion float64 `json:"outputPricePerMillion"`
}

// Of prices the tokens in US dollars, to a tenth of a cent.
func (c Cost) Of(t history.Tokens) float64 {
	const cacheRead, cacheWrite = 0.1, 1.25 // times the input price
	input := float64(t.Input) + cacheRead*float64(t.CacheRead) + cacheWrite*float64(t.CacheWrite)
	return math.Round((input*c.InputPricePerMillion+float64(t.Output)*c.OutputPricePerMillion)/1000) / 1000
}

// Choice is the agent that plays a persona.
type Choice struct {
	Agent   string `json:"agent,omitempty"`
	Command string `json:"command,omitempty"`
	Model   string `json:"model,omitempty"`
}

// Agents says which agents run, and within what limits.
type Agents struct {
	Choice
	Stages  map[string]Choice `json:"stages,omitempty"`
	Timeout time.Duration     `json:"timeout"`
	Budget  float64           `json:"budget"`
	Allow   []string          `json:"allow"`
}

// For returns the choice for alex, cass, nigel or codey.
func (a Agents) For(persona string) Choice {
	own := a.Stages[persona]
	return Choice{cmp.Or(own.Agent, a.Agent), cmp.Or(own.Command, a.Command), cmp.Or(own.Model, a.Model)}
}

// Load reads the project's configuration, with defaults for what is missing.
func Load(root string) (All, error) {
	return load(root, stackFile(), retryFile(), feedbackFile(), costFile(), agentFile(), murmFile())
}

// LoadFeedback reads one file alone, so that a fault in another does not matter.
func LoadFeedback(root string) (Feedback, error) {
	all, err := load(root, feedbackFile())
	return all.Feedback, err
}

func load(root string, files ...File) (All, error) {
	var all All
	var doc []byte
	for _, file := range files {
		settings, warnings, err := file.Read(root)
		if err != nil {
			return All{}, err
		}
		all.Warnings = append(all.Warnings, warnings...)
		for _, s := range settings {
			if s.Value == nil {
				continue
			}
			if d, ok := s.Value.(duration); ok {
				s.Value = d.value
			}
			if doc, err = put(doc, file.Name+"."+s.path(), s.Value); err != nil {
				return All{}, err
			}
		}
	}
	all.Murm.Notice = cliNotice(gjson.GetBytes(doc, "murm.cli").Str)
	all.Stack.Strength, all.Stack.StrengthTimeout = new(true), 30*time.Second
	err := json.Unmarshal(doc, &all)
	return all, err
}

// SaveStack writes a detected stack, unless the project already has one.
func SaveStack(root string, s Stack) error {
	s.Frameworks, s.Tools = append([]string{}, s.Frameworks...), append([]string{}, s.Tools...)
	doc, err := statefile.Marshal(s)
	if err == nil && s.TestTimeout != 0 {
		doc, err = put(doc, "testTimeout", s.TestTimeout.String())
	}
	if err != nil {
		return err
	}
	path := stackFile().Path(root)
	if existing, err := statefile.Bytes(path); err != nil || existing != nil {
		return err
	}
	return statefile.Update(path, func(current []byte) ([]byte, error) {
		if current != nil {
			return current, nil
		}
		return doc, nil
	})
}

// put sets a value in a JSON object, keeping the order of its keys.
func put(doc []byte, path string, value any) ([]byte, error) {
	raw, err := statefile.Marshal(value)
	if err != nil {
		return nil, err
	}
	return sjson.SetRawBytes(doc, path, raw)
}
