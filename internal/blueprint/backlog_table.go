package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const backlogHeader = "| Status | P | E | Slug | Description |"

// A backlogTable is a table with a Slug column. Its rows are among the lines from start to end.
type backlogTable struct {
	columns    []string
	start, end int
}

// A placedRow is a row and the line that holds it.
type placedRow struct {
	BacklogRow
	line int
}

var (
	delimiterRow = pattern(`^[-:| \t]*(?:-[: \t]*\||\|[: \t]*-)[-:| \t]*$`)
	tableCell    = pattern(`((?:\\.|[^|\\])*)\|`)
	cellMarkup   = pattern(`(?i)\\[\\|<]|<br ?/?>`)
	needsEscape  = pattern(`[\\|]|<[A-Za-z/!?]`)
	finished     = pattern(`(?i)[✅✓✔☑]|^\W*(?:done|completed?|merged|shipped)\b`)
	underWay     = pattern(`(?i)🚧|^\W*(?:under.?way|in.progress|wip|started|doing)\b`)
	ready        = pattern(`(?i)[⏳⌛]|^\W*(?:ready|to.?do)\b`)
	priority     = pattern(`^[^\pL\pN]*P? ?(\d)\b.*`)
)

func (f *backlogFile) tablesIn(from, to int) (tables []backlogTable) {
	isHeader := func(i int) bool {
		return i+1 < to && strings.Contains(f.visible[i], "|") && delimiterRow().MatchString(f.visible[i+1])
	}
	for i := from; i < to; i++ {
		if !isHeader(i) {
			continue
		}
		t := backlogTable{start: i + 2, end: i + 2}
		for _, cell := range splitCells(f.visible[i]) {
			t.columns = append(t.columns, columnName(cell))
		}
		// A blank line ends a table in Markdown, but the writer meant it to go on.
		for next := t.start; next < to; next++ {
			line := f.visible[next]
			if line == "" {
				continue
			}
			if !strings.Contains(line, "|") || next > t.end && (line[0] != '|' || isHeader(next)) {
				break
			}
			t.end = next + 1
		}
		if i = t.end - 1; slices.Contains(t.columns, "slug") {
			tables = append(tables, t)
		}
	}
	return tables
}

func columnName(header string) string {
	name := slugOf(header)
	switch {
	case name == "p" || name == "prio":
		return "priority"
	case name == "e" || name == "size":
		return "effort"
	case name == "state":
		return "status"
	case name == "summary":
		return "description"
	case hasWords(name, "slug"):
		return "slug"
	}
	return name
}

func splitCells(line string) (cells []string) {
	for _, m := range tableCell().FindAllStringSubmatch(strings.TrimPrefix(line, "|")+" |", -1) {
		cells = append(cells, m[1])
	}
	if n := len(cells) - 1; cells[n] == " " { // the line had its own closing pipe
		cells = cells[:n]
	}
	return cells
}

// rows returns the rows that hold unfinished work.
func (f *backlogFile) rows() (rows []placedRow) {
	for _, t := range f.tables {
		for line := t.start; line < t.end; line++ {
			if r, ok := t.read(f.visible[line]); ok {
				rows = append(rows, placedRow{r, line})
			}
		}
	}
	return rows
}

func (t backlogTable) read(line string) (_ BacklogRow, ok bool) {
	cells := splitCells(line)
	// Surplus cells come from pipes in the description that nobody escaped.
	if at, surplus := slices.Index(t.columns, "description"), len(cells)-len(t.columns); at >= 0 && surplus > 0 {
		cells = slices.Replace(cells, at, at+surplus+1, strings.Join(cells[at:at+surplus+1], "|"))
	}
	cell := func(name string) string { return block{cells: cells}.cell(slices.Index(t.columns, name)) }
	r := BacklogRow{
		Slug:     featureName(plain(cell("slug"))),
		Priority: priority().ReplaceAllString(strings.ToUpper(plain(cell("priority"))), "P$1"),
		Effort:   strings.ToUpper(plain(cell("effort"))),
		Description: cellMarkup().ReplaceAllStringFunc(cell("description"), func(markup string) string {
			if markup[0] == '<' {
				return "\n"
			}
			return markup[1:]
		}),
	}
	switch status := plain(cell("status")); {
	case finished().MatchString(status), strings.HasPrefix(cell("slug"), "~~"), unfilled().MatchString(cell("slug")):
		return r, false
	case underWay().MatchString(status):
		r.Status = UnderWay
	case ready().MatchString(status), !slices.Contains(t.columns, "status"):
		r.Status = Ready
	default: // nothing is built on a guess
		r.Status = Unclear
	}
	return r, r.Slug != "" || strings.ContainsFunc(r.Description, isAlnum)
}

// format writes a row in the table's own order of columns.
func (t backlogTable) format(r BacklogRow) (string, error) {
	status, known := map[string]string{Ready: "⏳", UnderWay: "🚧", Unclear: "❓"}[cmp.Or(r.Status, Ready)]
	switch {
	case !known:
		return "", fmt.Errorf("%q is not a status: use %s, %s or %s", r.Status, Ready, UnderWay, Unclear)
	case !slices.Contains(t.columns, "description"), !slices.Contains(t.columns, "status") && cmp.Or(r.Status, Ready) != Ready:
		return "", fmt.Errorf("the table in %s lacks a column for this row: give it the header %s", Backlog, backlogHeader)
	}
	values := map[string]string{"status": status, "priority": r.Priority, "effort": r.Effort, "slug": r.Slug, "description": r.Description}
	var line strings.Builder
	for _, column := range t.columns {
		text := needsEscape().ReplaceAllString(strings.TrimSpace(Text([]byte(values[column]))), `\$0`)
		line.WriteString("| " + strings.NewReplacer("\n", "<br>", "\x00", "").Replace(text) + " ")
	}
	return line.String() + "|\n", nil
}
