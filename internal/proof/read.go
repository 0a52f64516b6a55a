package proof

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"murmur8/internal/blueprint"
)

// A Record is what an EVIDENCE.md says. Anyone can edit that file, so it is a claim and no proof.
type Record struct {
	Version                       int
	RunID, FeatureID, ParentRunID string
	Slug                          string
	Summary                       string // the whole opening paragraph
	Command                       string
	Rows                          []RecordRow
	Limits                        []string
	Digests                       map[string]string // of the locked files, by path
	Superseded                    []SupersededRow
	Strength                      string
	Review                        []string
}

// A RecordRow is one test of one criterion.
type RecordRow struct {
	Criterion     blueprint.Criterion // without its Wording
	TestID        string              // empty if the criterion has no test
	Files         []string
	Name          string // the first test that the runner reported, if it reported any
	Cases         int    // how many it reported
	Before, After Outcome
	IsNeverSeen   bool // it was red once, but the limits say that no assertion of its was seen to fail
}

// A SupersededRow is an older test that the feature retired.
type SupersededRow struct{ Test, Where, Reason string }

// IsGreen reports whether the test passed after the code. A manual or unproven row is not green.
func (r RecordRow) IsGreen() bool {
	return r.TestID != "" && r.After.IsGreen()
}

// IsRedToGreen reports whether the test also failed before the code, and is not known to be unable to fail on it.
func (r RecordRow) IsRedToGreen() bool {
	return r.IsGreen() && r.Before.IsRed() && !r.IsNeverSeen
}

var evidenceSyntax = sync.OnceValue(func() (s struct{ ruler, bullet, code, cases, escape *regexp.Regexp }) {
	s.ruler = regexp.MustCompile(`^[-:| ]+$`)
	s.bullet = regexp.MustCompile(`^[-*+] +`)
	s.code = regexp.MustCompile("`([^`]*)`")
	s.cases = regexp.MustCompile(`\((\d+) cases\)$`)
	s.escape = regexp.MustCompile(`\\([[:punct:]])|&lt;`)
	return s
})

// ReadEvidence reads the text of an EVIDENCE.md; file names it in errors. Line ends, letter case,
// padding, the order of columns and sections, and sections that it does not know make no difference.
func ReadEvidence(file, text string) (Record, error) {
	text = blueprint.Text([]byte(text))
	if err := CheckEvidenceVersion(file, text); err != nil {
		return Record{}, err
	}
	front, title, sections := splitEvidence(text)
	r := Record{RunID: front["runid"], FeatureID: front["featureid"], ParentRunID: front["parentrunid"]}
	if r.Version, _ = strconv.Atoi(front["evidenceversion"]); r.Version < 1 || r.Version > EvidenceVersion {
		return Record{}, fmt.Errorf("%s is not evidence that this murmur8 can read: its front matter needs evidenceVersion: %d. Restore the file from git", file, EvidenceVersion)
	}
	_, r.Slug, _ = strings.Cut(unescape(title), " — ")
	opening := sections[""].paragraph()
	if command := codeSpans(opening); len(command) > 0 {
		r.Command = command[0]
	}
	r.Summary, r.Strength = unmarked(opening), unmarked(sections["strength"].paragraph())
	r.Limits, r.Review = sections["limits"].bullets(), sections["review"].bullets()
	r.Digests = map[string]string{}
	for _, cells := range sections["locked"].table() {
		r.Digests[unmarked(cells["file"])] = strings.ToLower(unmarked(cells["digest"]))
	}
	for _, cells := range sections["superseded"].table() {
		r.Superseded = append(r.Superseded, SupersededRow{unmarked(cells["test"]), unmarked(cells["where"]), unmarked(cells["reason"])})
	}
	for _, cells := range sections[""].table() {
		if _, ok := cells["criterion"]; ok {
			r.Rows = append(r.Rows, r.readRow(cells))
		}
	}
	if len(r.Rows) == 0 {
		return Record{}, fmt.Errorf("%s has no table of criteria and tests. Restore the file from git", file)
	}
	return r, nil
}

func (r Record) readRow(cells map[string]string) RecordRow {
	outcome := func(column string) Outcome { return Outcome(strings.ToLower(unmarked(cells[column]))) }
	row := RecordRow{TestID: unescape(cells["test"]), Files: codeSpans(cells["where"]), Before: outcome("before"), After: outcome("after")}
	if strings.EqualFold(row.TestID, "none") {
		row.TestID = ""
	}
	row.IsNeverSeen = (row.Before.IsRed() || row.Before == Kept) && slices.ContainsFunc(r.Limits, func(limit string) bool {
		_, rest, _ := strings.Cut(strings.ToLower(limit), "never seen failing on running code")
		return blueprint.MentionsID(rest, row.TestID)
	})
	criterion := unescape(cells["criterion"])
	cut := strings.LastIndex(criterion, " ") + 1
	row.Criterion = blueprint.Criterion{Story: strings.TrimSpace(criterion[:cut]), ID: strings.ToUpper(criterion[cut:]), Title: unescape(cells["title"])}
	// The test's name follows its files, unless the runner gave none. Test files are locked, which tells the two apart.
	if last := len(row.Files) - 1; last > 0 && r.Digests[row.Files[last]] == "" {
		row.Files, row.Name, row.Cases = row.Files[:last], row.Files[last], 1
		if count := evidenceSyntax().cases.FindStringSubmatch(cells["where"]); count != nil {
			row.Cases, _ = strconv.Atoi(count[1])
		}
	}
	return row
}

// An evidenceSection is the lines under a heading, trimmed, without the blank ones.
type evidenceSection []string

// splitEvidence keys front matter in lower case, and sections by the first word of their heading. The opening one is "".
func splitEvidence(text string) (front map[string]string, title string, sections map[string]evidenceSection) {
	front, sections = map[string]string{}, map[string]evidenceSection{}
	name, rules := "", 0
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		heading := strings.TrimSpace(strings.TrimLeft(line, "#"))
		switch {
		case line == "":
		case line == "---":
			rules++
		case rules == 1:
			key, value, _ := strings.Cut(line, ":")
			front[strings.ToLower(strings.TrimSpace(key))] = strings.Trim(value, ` "'`)
		case strings.HasPrefix(line, "# "):
			title = heading
		case strings.HasPrefix(line, "##"):
			name, _, _ = strings.Cut(strings.ToLower(heading), " ")
		default:
			sections[name] = append(sections[name], line)
		}
	}
	return front, title, sections
}

func (s evidenceSection) paragraph() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(s), func(line string) bool { return line[0] == '|' }), " ")
}

func (s evidenceSection) bullets() (items []string) {
	for _, line := range s {
		if mark := evidenceSyntax().bullet.FindString(line); mark != "" {
			items = append(items, unmarked(line[len(mark):]))
		} else if len(items) > 0 {
			items[len(items)-1] += " " + unmarked(line)
		}
	}
	return items
}

// table returns each row's cells as written, by column name in lower case.
func (s evidenceSection) table() (rows []map[string]string) {
	var header []string
	for _, line := range s {
		if line[0] != '|' || evidenceSyntax().ruler.MatchString(line) {
			continue
		}
		const escapedPipe = "\n" // which no line holds
		cells := strings.Split(strings.ReplaceAll(line[1:], `\|`, escapedPipe), "|")
		if header == nil {
			header = cells
			continue
		}
		row := map[string]string{}
		for i, cell := range cells[:min(len(cells), len(header))] {
			row[strings.ToLower(strings.TrimSpace(header[i]))] = strings.TrimSpace(strings.ReplaceAll(cell, escapedPipe, `\|`))
		}
		rows = append(rows, row)
	}
	return rows
}

// unescape undoes markdownText.
func unescape(text string) string {
	return evidenceSyntax().escape.ReplaceAllStringFunc(text, func(escape string) string {
		if escape == "&lt;" {
			return "<"
		}
		return escape[1:]
	})
}

// codeSpans undoes markdownCode for each span in text.
func codeSpans(text string) (spans []string) {
	for _, span := range evidenceSyntax().code.FindAllStringSubmatch(text, -1) {
		spans = append(spans, strings.ReplaceAll(span[1], `\|`, "|"))
	}
	return spans
}

// unmarked undoes both, in text that mixes them.
func unmarked(text string) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '`':
			if code, rest, ok := strings.Cut(text[i+1:], "`"); ok {
				return unescape(text[:i]) + strings.ReplaceAll(code, `\|`, "|") + unmarked(rest)
			}
		}
	}
	return unescape(text)
}
