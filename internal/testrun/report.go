package testrun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	maxFailure = 4 << 10  // bytes of output for one test
	maxOutput  = 16 << 10 // and for a whole run
)

// Status is how one test ended.
type Status string

// Skipped also stands for todo, xfail, ignored and pending.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test's result.
type Test struct {
	Suite  string `json:"suite,omitempty"` // only in a project with several
	File   string `json:"file,omitempty"`  // project-relative; "" if a JUnit report does not tell
	Name   string `json:"name"`            // with its groups and parameters
	Status Status `json:"status"`
	Output string `json:"output,omitempty"` // only for a failure
}

// Key identifies the test between runs.
func (t Test) Key() string {
	if t.Suite != "" {
		return t.Suite + "::" + t.File + "::" + t.Name
	}
	return t.File + "::" + t.Name
}

// Unbuilt is a set of test files that did not compile, load or collect.
type Unbuilt struct {
	Files  []string `json:"files"`
	Fault  bool     `json:"fault,omitempty"` // the tests are wrong, not just ahead of the feature
	Output string   `json:"output,omitempty"`
}

// Report is the outcome of one run.
type Report struct {
	Tests    []Test    `json:"tests,omitempty"`
	Unbuilt  []Unbuilt `json:"unbuilt,omitempty"`
	ExitCode int       `json:"exitCode"`
	Output   string    `json:"output,omitempty"`   // the failures, or the end of the log if none is known
	ExitOnly bool      `json:"exitOnly,omitempty"` // no known runner and no JUnit report
}

func (r *Report) empty() bool { return len(r.Tests)+len(r.Unbuilt) == 0 }

// finish orders the results, makes their keys unique and bounds their text.
func (r *Report) finish(log string) {
	var failures []string
	for i := range r.Unbuilt {
		u := &r.Unbuilt[i]
		u.Output = clip(u.Output, maxFailure)
		failures = append(failures, "NOT BUILT "+clip(strings.Join(u.Files, ", "), 300)+"\n"+u.Output)
	}
	slices.SortStableFunc(r.Tests, func(a, b Test) int { return strings.Compare(a.File, b.File) })
	seen := map[string]int{}
	for i := range r.Tests {
		t := &r.Tests[i]
		// As the journal will give them back, so that they match between runs.
		t.File, t.Name = strings.ToValidUTF8(t.File, "\ufffd"), strings.ToValidUTF8(t.Name, "\ufffd")
		if t.Status != Passed && t.Status != Failed {
			t.Status = Skipped
		}
		for key := t.Key(); ; key = t.Key() {
			if seen[key]++; seen[key] == 1 {
				break
			}
			t.Name += fmt.Sprintf(" #%d", seen[key])
		}
		if t.Status != Failed {
			t.Output = ""
			continue
		}
		t.Output = clip(t.Output, maxFailure)
		failures = append(failures, "FAIL "+strings.TrimSpace(t.File+" "+t.Name)+"\n"+t.Output)
	}
	if len(failures) == 0 {
		r.Output = clip(log, maxOutput)
		return
	}
	share := max(maxOutput/len(failures)-2, 500)
	for i := range failures {
		failures[i] = clip(failures[i], share)
	}
	r.Output = clip(strings.Join(failures, "\n\n"), maxOutput)
}

const elision = "\n[...]\n"

// clip makes text plain and cuts out its middle to fit the limit.
func clip(text string, limit int) string {
	text = strings.TrimSpace(ansi.Strip(strings.ToValidUTF8(text, "?")))
	if len(text) <= limit {
		return text
	}
	half := (limit - len(elision)) / 2
	return strings.ToValidUTF8(text[:half]+elision+text[len(text)-half:], "")
}

// An excerpt keeps the start and the end of a text of any length.
type excerpt struct{ text []byte }

func (e *excerpt) add(text string) {
	e.text = append(e.text, text...)
	if len(e.text) > 4*maxFailure { // String cuts well around the seam
		e.text = append(e.text[:maxFailure], e.text[len(e.text)-maxFailure:]...)
	}
}

func (e *excerpt) String() string { return clip(string(e.text), maxFailure) }

// wantsFeature reports whether a compiler or loader complains of something
// that code yet to be written could supply.
func wantsFeature(output string) bool {
	if regexp.MustCompile(`(?m)undefined: testing$|error TS(2304|2582|2593)\b`).MatchString(output) {
		return false
	}
	return regexp.MustCompile(`(?i)undefined[: ]|undeclared|unknown field|no field or method|not in std|no required module|` +
		`no non-test Go files|no Go files|cannot find|missing go.sum|cannot use|cannot convert|cannot range|cannot call|` +
		`(not enough|too many) (arguments|return)|assignment mismatch|mismatched types|invalid (operation|argument|composite)|` +
		`does not implement|used as value|is not a type|in single-value context|` +
		`error TS([27]\d{3}|1192)\b|LoadError|uninitialized constant|ModuleNotFoundError|ImportError:|AttributeError|error\[E\d+\]`).MatchString(output)
}
