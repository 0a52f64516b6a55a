package blueprint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Backlog is the list of features that are still to be built.
const Backlog = featuresDir + "/BACKLOG.md"

// The statuses of a backlog row.
const (
	Ready    = "ready"
	UnderWay = "under-way"
	Unclear  = "unclear"
)

// A BacklogRow is one feature in the backlog.
type BacklogRow struct {
	Slug        string `json:"slug"`
	Description string `json:"description"`
	Details     string `json:"details"` // the text under "### <slug>"
	Status      string `json:"status"`
	Priority    string `json:"priority"`
	Effort      string `json:"effort"`
}

// ParseBacklog returns the unfinished rows by priority, then in the file's
// order. It returns what it could read even with an error.
func ParseBacklog(text string) ([]BacklogRow, error) {
	text = Text([]byte(text))
	f := scanBacklog(text)
	if len(f.tables) == 0 && strings.TrimSpace(text) != "" {
		return nil, fmt.Errorf("%s has no table of features: add one with the header %s, or run `murmur8 backlog add`", Backlog, backlogHeader)
	}
	var rows []BacklogRow
	var problems []error
	lineOf := map[string]int{}
	for _, r := range f.rows() {
		if _, err := Slug(r.Slug); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: the row needs a slug of a few words, as in user-auth", Backlog, r.line+1))
		} else if first, repeated := lineOf[r.Slug]; repeated {
			problems = append(problems, fmt.Errorf("%s:%d: %s is also on line %d: keep one of the rows", Backlog, r.line+1, r.Slug, first+1))
		} else {
			lineOf[r.Slug] = r.line
			if start, end := f.details(r.Slug); start < end {
				r.Details = strings.TrimSpace(strings.Join(f.lines[start+1:end], ""))
			}
			rows = append(rows, r.BacklogRow)
		}
	}
	slices.SortStableFunc(rows, func(a, b BacklogRow) int { return cmp.Compare(a.rank(), b.rank()) })
	return rows, errors.Join(problems...)
}

// rank puts rows with no known priority last.
func (r BacklogRow) rank() byte {
	if len(r.Priority) == 2 && r.Priority[0] == 'P' && isDigit(r.Priority[1]) {
		return r.Priority[1]
	}
	return '9' + 1
}

// WithoutBacklogRow removes a feature's row and its details. Every other byte stays as it is.
func WithoutBacklogRow(content []byte, slug string) []byte {
	f := scanBacklog(string(content))
	slug = featureName(slug)
	for _, r := range f.rows() {
		if r.Slug == slug && slug != "" {
			start, end := f.details(slug)
			clear(f.lines[start:end])
			f.lines[r.line] = ""
		}
	}
	return []byte(strings.Join(f.lines, ""))
}

// WithBacklogRow adds a row at the end of the table, and its details if it has any.
func WithBacklogRow(content []byte, row BacklogRow) (_ []byte, err error) {
	if row.Slug, err = Slug(strings.TrimPrefix(row.Slug, folderPrefix)); err != nil {
		return nil, err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", Backlog)
	}
	f := scanBacklog(string(content))
	for _, r := range f.rows() {
		if r.Slug == row.Slug {
			return nil, fmt.Errorf("%s is already in the backlog (%s:%d): edit that row, or choose another name", r.Slug, Backlog, r.line+1)
		}
	}
	if len(f.tables) == 0 {
		f = f.addToSection("Backlog", backlogHeader+"\n|---|---|---|---|---|\n")
	}
	if len(f.tables) == 0 {
		return nil, fmt.Errorf("%s has a code fence or comment that is never closed: end it with ``` or -->", Backlog)
	}
	table := f.tables[len(f.tables)-1]
	line, err := table.format(row)
	if err != nil {
		return nil, err
	}
	f = f.insert(table.end, line)
	if details := strings.TrimSpace(Text([]byte(row.Details))); details != "" {
		f = f.addToSection("Details", "### "+row.Slug+"\n\n"+details+"\n")
		if start, end := f.details(row.Slug); start == end || strings.TrimSpace(Text([]byte(strings.Join(f.lines[start+1:end], "")))) != details {
			return nil, fmt.Errorf("the details of %s do not fit under one heading in %s: close any code fence, start headings with ####, and remove an older ### %[1]s", row.Slug, Backlog)
		}
	}
	return []byte(strings.Join(f.lines, "")), nil
}

// featureName is the slug in a name, which may be written as its folder's.
func featureName(name string) string {
	return slugOf(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), folderPrefix))
}
