package proof

import (
	"crypto/sha256"
	_ "embed" // for the template
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"murmur8/internal/blueprint"
	"murmur8/internal/plain"
	"murmur8/internal/testrun"
)

// EvidenceVersion is the format of EVIDENCE.md.
const EvidenceVersion = 1

//go:embed evidence.tmpl
var evidenceTemplate string

// Evidence is what the engine saw for itself in one run.
type Evidence struct {
	Slug, RunID, FeatureID string
	ParentRunID            string
	Command                string // empty without a test suite
	IsFix                  bool   // which has tests, but no criteria
	Mappings               []blueprint.Mapping
	Baseline               testrun.Report
	Excused                []string // those of the baseline's failures that had passed at first
	Verdict                Verdict
	Limits                 []string // the run's own reasons why the proof is weaker
	Superseded             []Supersession
	Strength               string   // what breaking the code showed
	NeverSeen              []string // the tests that it did not see fail, which Limits names
	UnseenBefore           []string // likewise, in the evidence that a refinement replaces
	Review                 []string
	Digests                map[string]string // of the locked files, by path
}

// A Supersession is an old test that the feature changed or removed, with the user's consent.
type Supersession struct{ Test, File, Reason string }

type evidenceRow struct {
	Criterion blueprint.Criterion
	Claim
}

// Render writes EVIDENCE.md.
func (e Evidence) Render() (string, error) { return e.render("page") }

// Body is the evidence for a reviewer: its table and limits, without the digests.
func (e Evidence) Body() (string, error) { return e.render("body") }

func (e Evidence) render(part string) (string, error) {
	var rows []evidenceRow
	for _, m := range e.Mappings {
		claims := ClaimsOf(m, e.Verdict.Claims)
		if m.IsManual() {
			claims = []Claim{{ID: "none", Before: Manual, After: Manual}}
		} else if len(claims) == 0 {
			claims = []Claim{{ID: "none", Before: Unproven, After: Unproven}}
		}
		for _, claim := range claims {
			rows = append(rows, evidenceRow{m.Criterion, claim})
		}
	}
	page, err := template.New("page").Funcs(template.FuncMap{"text": markdownText, "code": markdownCode}).Parse(evidenceTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = page.ExecuteTemplate(&text, part, map[string]any{"Version": EvidenceVersion, "E": e, "Rows": rows})
	return text.String(), err
}

// Summary counts the criteria that went from red to green, and those that a refinement left alone.
func (e Evidence) Summary() string {
	red := 0
	for _, c := range e.Verdict.Claims {
		red += max(1, len(c.Names)) // all the claims of a fix were red
	}
	switch {
	case e.Command == "":
		return "unproven, as the project has no test suite"
	case e.IsFix && red == 1:
		return "1 test went from red to green"
	case e.IsFix:
		return fmt.Sprintf("%d tests went from red to green", red)
	}
	proven, kept, manual := 0, 0, 0
	for _, m := range e.Mappings {
		if claims := ClaimsOf(m, e.Verdict.Claims); CountRed(claims) > 0 {
			proven++
		} else if slices.ContainsFunc(claims, func(c Claim) bool { return c.Before == Kept || c.Before == AlreadyMet || c.Before == Passed }) {
			kept++
		} else if m.IsManual() {
			manual++
		}
	}
	summary := fmt.Sprintf("%d of %d criteria went from red to green", proven, len(e.Mappings))
	if kept > 0 {
		summary += fmt.Sprintf(", and %d passed before and after", kept)
	}
	if manual > 0 {
		summary += fmt.Sprintf(", with %d left to check by hand", manual)
	}
	return summary
}

// Weaknesses lists every way in which a check was weaker than it can be.
func (e Evidence) Weaknesses() []string {
	ids := func(matches func(Claim) bool) (ids []string) {
		for _, c := range e.Verdict.Claims {
			if matches(c) {
				ids = append(ids, c.ID)
			}
		}
		return ids
	}
	var list []string
	// These are named in full, as a reader takes any other red test for proven.
	if unseen := ids(func(c Claim) bool {
		return c.Before == NotBuilt && !c.IsSeenFailing && !slices.Contains(e.NeverSeen, c.ID)
	}); len(unseen) > 0 {
		list = append(list, "Red by a build failure, so never seen failing on running code: "+strings.Join(unseen, ", ")+".")
	}
	if unseen := ids(func(c Claim) bool { return c.Before == Kept && slices.Contains(e.UnseenBefore, c.ID) }); len(unseen) > 0 {
		list = append(list, "Unchanged, and still never seen failing on running code: "+strings.Join(unseen, ", ")+".")
	}
	list = appendList(list, "Judged by the exit code only, as the command gave no result for each test", ids(func(c Claim) bool { return c.Before == ExitedBad || c.After == ExitedWell }))
	list = appendList(list, "Guards of existing behaviour, which passed before the code too", ids(func(c Claim) bool { return c.Before == Guarded }))
	list = appendList(list, "Changed, but the code met them already, so never seen failing", ids(func(c Claim) bool { return c.Before == AlreadyMet }))
	list = appendList(list, "Flaky: failed once, then passed on the rerun", e.Verdict.Flaky)
	list = appendList(list, "Already failing before the run, and not held against it",
		slices.DeleteFunc(AlreadyFailing(e.Baseline), func(test string) bool { return slices.Contains(e.Excused, test) }))
	list = appendList(list, "Passed before the run, then failed both with the change and without it", e.Excused)
	return append(list, e.Limits...)
}

// AlreadyFailing names what was wrong at baseline.
func AlreadyFailing(baseline testrun.Report) (failing []string) {
	for _, test := range baseline.Tests {
		if test.Status == testrun.Failed {
			failing = append(failing, label(test))
		}
	}
	for _, u := range baseline.Unbuilt {
		failing = append(failing, u.Files...)
	}
	if baseline.ExitOnly && baseline.ExitCode != 0 {
		failing = append(failing, wholeCommand)
	}
	return failing
}

// Digest identifies a file's content, whatever its line endings.
func Digest(content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(string(content), "\r\n", "\n"))))
}

// CheckEvidenceVersion refuses evidence that a newer murmur8 wrote.
func CheckEvidenceVersion(file, text string) error {
	if match := regexp.MustCompile(`(?m)^evidenceVersion: *(\d+)`).FindStringSubmatch(text); match != nil {
		if version, err := strconv.Atoi(match[1]); err != nil || version > EvidenceVersion {
			return fmt.Errorf("%s is evidence of version %s, and this murmur8 reads up to version %d. Upgrade murmur8", file, match[1], EvidenceVersion)
		}
	}
	return nil
}

func markdownText(text string) string {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "[", `\[`, "`", "\\`", "*", `\*`).Replace(plain.OneLine(text))
}

func markdownCode(text string) string {
	return "`" + strings.NewReplacer("`", "'", "|", `\|`).Replace(plain.OneLine(text)) + "`"
}
