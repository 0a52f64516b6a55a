package blueprint

import (
	"slices"
	"strings"
)

// A backlogFile is a backlog line by line, so that an edit can leave the other bytes alone.
type backlogFile struct {
	lines   []string // as written, with their endings
	visible []string // trimmed, and empty within code fences and comments
	tables  []backlogTable
}

var (
	headingLine = pattern(`^(#{1,6})[ \t]+(.*)`)
	ruleLine    = pattern(`^(?:-{3,}|\*{3,}|_{3,})$`)
	fenceLine   = pattern("^(?:(```+)[^`]*|(~~~+).*)$")
	headingTail = pattern(`(?::|\s[-—–(]).*`) // as in "shelf-map: the floor plan"
)

func scanBacklog(text string) *backlogFile {
	f := &backlogFile{lines: slices.Collect(strings.Lines(text))}
	fence, inComment := "", false
	for _, line := range f.lines {
		line, shown := strings.TrimSpace(strings.TrimPrefix(line, bom)), ""
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence) == "" {
				fence = ""
			}
		case inComment || strings.HasPrefix(line, "<!--"):
			inComment = !strings.Contains(line, "-->")
		case fenceLine().MatchString(line):
			fence = fenceLine().ReplaceAllString(line, "$1$2")
		default:
			shown = line
		}
		f.visible = append(f.visible, shown)
	}
	// Users add sections, such as one for finished work, whose tables are not the backlog.
	if f.tables = f.tablesIn(f.section("Backlog")); len(f.tables) == 0 {
		f.tables = slices.DeleteFunc(f.tablesIn(0, len(f.lines)), func(t backlogTable) bool { return !slices.Contains(t.columns, "status") })
	}
	return f
}

// heading returns the level and text of the heading on a line, or else 0.
func (f *backlogFile) heading(line int) (level int, name string) {
	if m := headingLine().FindStringSubmatch(f.visible[line]); m != nil {
		return len(m[1]), plain(m[2])
	}
	return 0, ""
}

// section returns the lines of the second-level section with this word in its heading.
func (f *backlogFile) section(word string) (start, end int) {
	return f.find(0, len(f.lines), 2, func(name string) bool { return hasWords(slugOf(name), slugOf(word)) })
}

// details returns the lines of a feature's details, heading included.
func (f *backlogFile) details(slug string) (start, end int) {
	if start, end = f.section("Details"); start == end {
		start, end = 0, len(f.lines)
	}
	return f.find(start, end, 3, func(name string) bool { return featureName(headingTail().ReplaceAllString(name, "")) == slug })
}

// find returns the lines of the first such section, without the rule that may close it. Both are 0 if there is none.
func (f *backlogFile) find(from, to, level int, wanted func(name string) bool) (start, end int) {
	for start = from; start < to; start++ {
		if l, name := f.heading(start); l != level || !wanted(name) {
			continue
		}
		for end = start + 1; end < to; end++ {
			if l, _ := f.heading(end); l > 0 && l <= level {
				break
			}
		}
		if last := f.lastFilled(end); ruleLine().MatchString(f.visible[last]) {
			end = last
		}
		return start, end
	}
	return 0, 0
}

// lastFilled returns the last line before end that is not blank, or -1.
func (f *backlogFile) lastFilled(end int) int {
	for end > 0 && strings.TrimSpace(f.lines[end-1]) == "" {
		end--
	}
	return end - 1
}

// addToSection ends a section with text, and starts the section if there is none.
func (f *backlogFile) addToSection(name, text string) *backlogFile {
	start, end := f.section(name)
	if start == end {
		end, text = len(f.lines), "## "+name+"\n\n"+text
	}
	at := f.lastFilled(end) + 1
	if at > 0 {
		text = "\n" + text
	}
	if at == end && end < len(f.lines) {
		text += "\n"
	}
	return f.insert(at, text)
}

// insert returns the file with whole lines added, in its own line ending.
func (f *backlogFile) insert(at int, text string) *backlogFile {
	if at > 0 && !strings.HasSuffix(f.lines[at-1], "\n") {
		text = "\n" + text
	}
	if len(f.lines) > 0 && strings.HasSuffix(f.lines[0], "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return scanBacklog(strings.Join(f.lines[:at], "") + text + strings.Join(f.lines[at:], ""))
}
