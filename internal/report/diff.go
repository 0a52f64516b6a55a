package report

import (
	"cmp"
	"html"
	"html/template"
	"path"
	"strings"
)

// What is shown of a commit's diff. The counts are of all of it.
const (
	maxFileLines   = 400
	maxCommitLines = 2000
	maxLineBytes   = 1000
)

// A FileDiff is one file of a commit.
type FileDiff struct {
	Path                    string
	Added, Removed, Omitted int
	Lines                   template.HTML
}

// IsOpen picks the diffs to show at once: short ones, and not the evidence, which the page has already.
func (d FileDiff) IsOpen() bool { return d.Added+d.Removed <= 20 && path.Base(d.Path) != "EVIDENCE.md" }

func splitPatch(patch string) (files []FileDiff) {
	budget := maxCommitLines
	for _, section := range strings.Split("\n"+patch, "\ndiff --git ")[1:] {
		header, hunks, hasHunks := strings.Cut(section, "\n@@")
		names, details, _ := strings.Cut(header, "\n")
		// "a/NAME b/NAME", where a name may hold spaces and be quoted.
		file := FileDiff{Path: strings.TrimPrefix(strings.Trim(names[len(names)/2:], ` "`), "b/")}
		if _, renamed, ok := strings.Cut(details, "\nrename to "); ok {
			file.Path, _, _ = strings.Cut(renamed, "\n")
		}
		if hasHunks {
			details = "@@" + hunks
		}
		budget -= file.addLines(strings.Split(details, "\n"), min(budget, maxFileLines))
		files = append(files, file)
	}
	return files
}

// addLines writes the HTML itself, as a template takes far longer over so many lines. It returns how many it shows.
func (d *FileDiff) addLines(lines []string, limit int) int {
	var page strings.Builder
	for i, line := range lines {
		tag := "span"
		switch cmp.Or(line, " ")[0] {
		case '+':
			tag, d.Added = "ins", d.Added+1
		case '-':
			tag, d.Removed = "del", d.Removed+1
		case '@':
			tag = "i"
		}
		if i >= limit {
			d.Omitted++
			continue
		}
		if len(line) > maxLineBytes {
			line = strings.ToValidUTF8(line[:maxLineBytes], "") + " …"
		}
		page.WriteString("<" + tag + ">" + html.EscapeString(strings.TrimSuffix(line, "\r")) + "</" + tag + ">")
	}
	d.Lines = template.HTML(page.String())
	return len(lines) - d.Omitted
}
