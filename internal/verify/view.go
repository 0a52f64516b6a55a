package verify

import (
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/proof"
)

// A Section is a part of a result, laid out for people. Its text is not yet safe for any medium.
type Section struct {
	Heading         string
	Problems, Notes []string
	Tables          []Table
}

// A Table has a header and at least one row.
type Table struct {
	Header []string
	Rows   [][]string
}

// Sections lays a result out. Unless isFull, a feature shows its rows only if it was replayed, or is alone, or they need a look.
func (r Result) Sections(isFull bool) (sections []Section) {
	if b := r.Branch; b != nil {
		red := slices.DeleteFunc(slices.Clone(b.Tests), func(t Row) bool { return !t.Before.IsRed() || !t.After.IsGreen() })
		base := b.Commit.Short()
		if !strings.HasPrefix(string(b.Commit), b.Ref) {
			base = b.Ref + " (" + base + ")"
		}
		tally := fmt.Sprintf("%d of %d new or changed tests went from red to green", len(red), len(b.Tests))
		if len(b.Tests) == 0 {
			tally = "no test is new, and none goes from red to green"
		}
		s := b.section("Against " + base + ": " + tally)
		table := Table{Header: []string{"Test", "Where", "On the base", "On the branch"}}
		for _, t := range b.Tests {
			table.Rows = append(table.Rows, []string{t.Test, strings.Join(t.Files, " "), string(t.Before), string(t.After)})
		}
		sections = append(sections, s.leadWith(table))
	}
	for _, f := range r.Features {
		table := Table{Header: []string{"Criterion", "Title", "Test", "Result"}}
		isReplayed := slices.ContainsFunc(f.Rows, func(row Row) bool { return row.Before != "" })
		if isReplayed {
			table.Header = []string{"Criterion", "Title", "Test", "On the base", "On the branch"}
		}
		for _, row := range f.Rows {
			cells := []string{row.Criterion, row.Title, row.Test, string(row.After)}
			if isReplayed {
				cells = slices.Insert(cells, 3, string(row.Before))
			}
			if isFull || isReplayed || len(r.Features) == 1 || f.Status == Broken && !row.After.IsGreen() {
				table.Rows = append(table.Rows, cells)
			}
		}
		sections = append(sections, f.section(f.Slug+": "+string(f.Status)).leadWith(table))
	}
	return sections
}

func (f Findings) section(heading string) Section {
	s := Section{Heading: heading, Problems: f.Problems, Notes: f.Notes}
	if f.Strength == nil || f.Strength.Unusable != "" {
		return s
	}
	s.Notes = append(slices.Clone(s.Notes), fmt.Sprintf("Strength: the tests noticed %d of %d mutants that ran.", f.Strength.Noticed, f.Strength.Counted))
	if n := len(f.Strength.Unnoticed); n > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Changed lines that no test notices: %d.", n))
	}
	table := Table{Header: []string{"Unnoticed line", "The tests also pass with"}}
	for _, l := range f.Strength.Unnoticed {
		table.Rows = append(table.Rows, []string{fmt.Sprintf("%s:%d", l.File, l.Number), l.Mutant})
	}
	return s.leadWith(table)
}

func (s Section) leadWith(table Table) Section {
	if len(table.Rows) > 0 {
		s.Tables = slices.Insert(s.Tables, 0, table)
	}
	return s
}

// Summary is the verdict in one line.
func (r Result) Summary() string {
	var parts []string
	if r.Branch != nil {
		parts = append(parts, map[bool]string{true: "the branch's replay passes", false: "the branch's replay fails"}[len(r.Branch.Problems) == 0])
	}
	var counts []string
	for _, status := range []Status{Broken, Holds, Changed, Unproven, NotBuilt} {
		n := len(slices.DeleteFunc(slices.Clone(r.Features), func(f Feature) bool { return f.Status != status }))
		noun, verb := "feature ", string(status)
		if n > 1 {
			noun, verb = "features ", strings.Replace(verb, "holds", "hold", 1)
		}
		if len(counts) > 0 {
			noun = ""
		}
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", noun, verb))
		}
	}
	if len(counts) > 0 {
		parts = append(parts, strings.Join(counts, ", "))
	}
	return map[bool]string{true: "Passed: ", false: "Failed: "}[r.Success] + strings.Join(parts, "; ") + "."
}

// Markdown is the result for a job summary or a pull request.
func (r Result) Markdown() string {
	var page strings.Builder
	row := func(cells []string) {
		for _, cell := range cells {
			page.WriteString("| " + proof.MarkdownText(cell) + " ")
		}
		page.WriteString("|\n")
	}
	fmt.Fprintf(&page, "## murmur8 verify\n\n**%s**\n", r.Summary())
	for _, s := range r.Sections(r.Branch == nil) {
		fmt.Fprintf(&page, "\n### %s\n", proof.MarkdownText(s.Heading))
		if len(s.Problems)+len(s.Notes) > 0 {
			page.WriteString("\n")
		}
		for _, problem := range s.Problems {
			fmt.Fprintf(&page, "- **Problem:** %s\n", proof.MarkdownText(problem))
		}
		for _, note := range s.Notes {
			fmt.Fprintf(&page, "- %s\n", proof.MarkdownText(note))
		}
		for _, table := range s.Tables {
			page.WriteString("\n")
			row(table.Header)
			page.WriteString(strings.Repeat("|---", len(table.Header)) + "|\n")
			for _, cells := range table.Rows {
				row(cells)
			}
		}
	}
	return page.String()
}
