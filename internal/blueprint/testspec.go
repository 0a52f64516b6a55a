package blueprint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"murmur8/internal/lists"
)

// A Row is one test of the test spec. A test that serves several stories has a Row for each.
type Row struct {
	Story    string   // as written; Map works out which story that is
	Criteria []string // AC-1 or R1; none for an extra test
	TestID   string
	Scenario string
	Guard    bool   // it guards existing behaviour, so it may pass before the code is written
	Existing string // the runner's name for a test that is there already, and so carries no id
}

// ManualID stands in the place of a test's id where only a person can check the criterion.
const ManualID = "manual"

// IsManual reports whether the row names no test, but a check by hand.
func (r Row) IsManual() bool { return r.TestID == ManualID }

const (
	rowForm = `"| <story file name> | AC-1 | T-1.1 | <scenario> |"`
	// numberedID captures an id's stem and its last number.
	numberedID = `\b([A-Za-z](?:[\w.-]*[A-Za-z._-])?)(\d+)\b`
)

var (
	criterionRef = pattern(`(?i)\b` + criterionID)
	testID       = pattern(`\b[A-Za-z][A-Za-z0-9]*(?:[-._][A-Za-z0-9]+)*`)
	idRange      = pattern(numberedID + ` ?(?:to|through|\.{2,3}|[-–—…]) ?` + numberedID)
	listBreak    = pattern(`[,;]|<br ?/?>`)
	existingTest = pattern("^\\W*EXISTING\\**:\\** *(?:`(.+?)`|(.*\\S))")
	aside        = pattern(`\((.+)\)`)
)

// ParseTestSpec reads every table that maps criteria to test ids.
func ParseTestSpec(text string) ([]Row, error) {
	d := parse(text)
	var tests testList
	var trail [labelLevel + 1]string // the headings above, by level
	story := ""
	for i, b := range d.blocks {
		if level, name := b.asHeading(); level > 0 {
			clear(trail[level:])
			trail[level] = name
			if level == labelLevel {
				trail[level] = b.text
			}
		}
		if criterionColumn(b) < 0 || testColumn(b) < 0 {
			continue
		}
		if i == 0 || d.blocks[i-1].group != b.group {
			story = ""
		}
		if column := b.column("story"); column != criterionColumn(b) {
			story = cmp.Or(plain(b.cell(column)), story) // a blank cell repeats the one above
		}
		for _, r := range d.readRow(b, story, storyHeading(trail[:])) {
			if earlier, ok := tests.add(r, b); !ok {
				d.problemf("%s is the id of two tests, %q and %q: give each its own id, or list all its criteria in one row", r.TestID, earlier.Scenario, r.Scenario)
			}
		}
	}
	if len(tests.rows) == 0 {
		d.problemf(`no table maps criteria to tests: add one with the header "| Story | AC | Test ID | Scenario |", the line "|---|---|---|---|" and rows like %s (for the spec's rules, "| Rule | Test ID | Scenario |" and R1)`, rowForm)
	}
	return tests.rows, d.err()
}

func criterionColumn(b block) int {
	return b.column("ac", "acs", "criterion", "criteria", "rule", "rules", "req", "requirement")
}

func testColumn(b block) int {
	if column := b.column("test-id", "test-ids", "testid"); column >= 0 {
		return column
	}
	return slices.IndexFunc(b.header, func(h string) bool { return h == "test" || h == "tests" })
}

// storyHeading picks the nearest heading that speaks of a story, or else the nearest.
func storyHeading(trail []string) string {
	nearest := ""
	for _, name := range slices.Backward(trail) {
		if hasWords(slugOf(name), "story") {
			return name
		}
		nearest = cmp.Or(nearest, name)
	}
	return nearest
}

func (d *document) readRow(b block, story, heading string) []Row {
	cell := plain(b.cell(testColumn(b)))
	ids := slices.DeleteFunc(testID().FindAllString(expandRanges(cell), -1), func(id string) bool { return !strings.ContainsFunc(id, unicode.IsDigit) })
	if slugOf(cell) == ManualID {
		ids = []string{ManualID}
	}
	if len(ids) == 0 && !slices.Contains([]string{"", "none", "n-a"}, slugOf(cell)) {
		d.problemf("the row %q has no test id that can be read: write ids like T-1.1", b.text)
	}
	scenario := plain(b.cell(b.column("scenario", "description")))
	lower := strings.ToLower(scenario)
	guard := strings.HasPrefix(lower, "guard:") || strings.Contains(strings.ToLower(b.text), "(guard)")
	for i, cell := range b.cells {
		guard = guard || slugOf(cell) == "guard" && i != b.column("story")
	}
	existing := ""
	if m := existingTest().FindStringSubmatch(b.cell(b.column("scenario", "description"))); m != nil {
		existing, guard = cmp.Or(m[1], m[2]), true
	}
	var rows []Row
	covered := d.readCriteria(b, story, heading)
	for _, id := range ids {
		for _, r := range covered {
			rows = append(rows, Row{Story: r.Story, Criteria: r.Criteria, TestID: id, Scenario: scenario, Guard: guard, Existing: existing})
		}
	}
	return rows
}

// readCriteria reads a row's criterion cell into a Row for each criterion, or one with none.
func (d *document) readCriteria(b block, story, heading string) []Row {
	var rows []Row
	column := criterionColumn(b)
	named := story
	for _, part := range listBreak().Split(expandRanges(plain(b.cell(column))), -1) {
		part = strings.TrimSpace(part)
		if _, err := strconv.Atoi(part); err == nil {
			part = seriesOf(b.header[column]) + part
		}
		refs := criterionRef().FindAllStringSubmatch(part, -1)
		if len(refs) == 0 {
			continue
		}
		before, _, _ := strings.Cut(part, refs[0][0])
		if before = strings.TrimFunc(before, func(r rune) bool { return !isAlnum(r) }); before != "" && (story == "" || len(rows) > 0) {
			named = before
		} else if m := aside().FindStringSubmatch(part); m != nil && story == "" && !hasWords(slugOf(heading), "story") {
			named = m[1]
		}
		for _, m := range refs {
			if m[3] != "" {
				d.problemf("the row %q names %s, which is not a criterion's id: write it as AC-1 or R1", b.text, m[0])
			}
			rows = append(rows, Row{Story: cmp.Or(named, heading), Criteria: []string{normalID(m[1], m[2])}})
		}
	}
	if len(rows) == 0 {
		return []Row{{Story: cmp.Or(story, heading)}}
	}
	return rows
}

// expandRanges spells out "T-1.1 to T-1.3" and "R1–R4".
func expandRanges(cell string) string {
	const longest = 100
	return idRange().ReplaceAllStringFunc(cell, func(span string) string {
		m := idRange().FindStringSubmatch(span)
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[4])
		if m[1] != m[3] || last <= first || last-first > longest {
			return span
		}
		ids := []string{m[1] + m[2]}
		for n := range last - first {
			digits := strconv.Itoa(first + n + 1)
			ids = append(ids, m[1]+strings.Repeat("0", max(0, len(m[2])-len(digits)))+digits)
		}
		return strings.Join(ids, ", ")
	})
}

// A testList gathers rows, merging those that speak of the same test.
type testList struct {
	rows    []Row
	headers [][]string // of the table that each row came from
}

// add takes a row with at most one criterion. If its id already belongs to a
// different test, add returns that test and false.
func (l *testList) add(r Row, from block) (Row, bool) {
	merged := false
	for i := range l.rows {
		old := &l.rows[i]
		if !strings.EqualFold(old.TestID, r.TestID) || r.IsManual() {
			continue
		}
		// A table with other columns, such as one for traceability, says it again in other words.
		recap := !slices.Equal(l.headers[i], from.header)
		if !recap && old.Scenario != r.Scenario && old.Scenario != "" && r.Scenario != "" {
			return *old, false
		}
		old.Guard = old.Guard || r.Guard
		old.Scenario = cmp.Or(old.Scenario, r.Scenario)
		r.Guard = old.Guard
		switch {
		case len(r.Criteria) == 0, recap && slices.Contains(old.Criteria, r.Criteria[0]):
			merged = true
		case old.Story == r.Story:
			old.Criteria, merged = lists.AppendNew(slices.Clone(old.Criteria), r.Criteria[0]), true
		}
	}
	if !merged {
		l.rows, l.headers = append(l.rows, r), append(l.headers, from.header)
	}
	return Row{}, true
}
