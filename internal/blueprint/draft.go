package blueprint

import (
	"cmp"
	"slices"
	"strings"
)

// A Draft is a document cut at its "## " headings, so that one section can be
// shown or replaced while the others stay as they are, to the byte.
type Draft struct {
	Head     string // front matter and title
	Sections []Section
}

// A Section is a heading's line and all that is under it.
type Section struct{ Heading, Body string }

var headingNumber = pattern(`^#+\s*(\d*)[.)]?\s*`)

// SplitDraft cuts a document into sections.
func SplitDraft(text string) Draft {
	var d Draft
	var part strings.Builder
	flush := func() {
		if n := len(d.Sections); n > 0 {
			d.Sections[n-1].Body = part.String()
		} else {
			d.Head = part.String()
		}
		part.Reset()
	}
	isFenced := false
	for line := range strings.Lines(text) {
		isFenced = isFenced != strings.HasPrefix(strings.TrimSpace(line), "```")
		if !isFenced && strings.HasPrefix(line, "## ") {
			flush()
			d.Sections = append(d.Sections, Section{Heading: line})
		} else {
			part.WriteString(line)
		}
	}
	flush()
	return d
}

func (d Draft) String() string {
	parts := []string{d.Head}
	for _, s := range d.Sections {
		parts = append(parts, s.Heading, s.Body)
	}
	return strings.Join(parts, "")
}

func (s Section) key() string {
	return strings.ReplaceAll(slugOf(headingNumber().ReplaceAllString(s.Heading, "")), "behavior", "behaviour")
}

func (s Section) number() string { return headingNumber().FindStringSubmatch(s.Heading)[1] }

// Is reports whether the heading has any of these words.
func (s Section) Is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return hasWords(s.key(), word) })
}

// Merge returns the draft with the sections of update in place of their namesakes.
// A new section goes where its number says, or last; an empty one removes its namesake.
func (d Draft) Merge(update Draft) Draft {
	d.Sections = slices.Clone(d.Sections)
	for _, s := range update.Sections {
		s.Heading = strings.TrimRight(s.Heading, "\n") + "\n"
		i := slices.IndexFunc(d.Sections, func(old Section) bool { return old.key() == s.key() })
		switch body := strings.TrimRight(s.Body, " \t\n"); {
		case body == "" && i >= 0:
			d.Sections = slices.Delete(d.Sections, i, i+1)
		case body == "":
		case i >= 0:
			old := d.Sections[i].Body
			d.Sections[i].Body = body + cmp.Or(old[len(strings.TrimRight(old, " \t\n")):], "\n")
		default:
			d.insert(Section{s.Heading, body + "\n\n"})
		}
	}
	return d
}

func (d *Draft) insert(s Section) {
	i := slices.IndexFunc(d.Sections, func(next Section) bool {
		return s.number() != "" && cmp.Or(len(next.number())-len(s.number()), strings.Compare(next.number(), s.number())) > 0
	})
	if i < 0 {
		i = len(d.Sections)
	}
	if i > 0 {
		d.Sections[i-1].Body = strings.TrimRight(d.Sections[i-1].Body, "\n") + "\n\n"
	}
	d.Sections = slices.Insert(d.Sections, i, s)
}

// HasTitle reports whether the text before the first section has a top-level heading.
func (d Draft) HasTitle() bool { return strings.Contains("\n"+d.Head, "\n# ") }

// Pages cuts Markdown into parts of at most so many words, between paragraphs if
// it can and else between lines. A table that is cut has its header again.
func Pages(text string, words int) (pages []string) {
	page := ""
	add := func(gap, piece, again string) {
		if page != "" && len(strings.Fields(page+" "+piece)) > words {
			pages, page, gap = append(pages, page), again, ""
		}
		page = strings.TrimLeft(page+gap+piece, "\n")
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		if len(strings.Fields(paragraph)) <= words*2/3 {
			add("\n\n", paragraph, "")
			continue
		}
		lines, header := strings.Split(paragraph, "\n"), ""
		for i, line := range lines {
			add(map[bool]string{true: "\n\n", false: "\n"}[i == 0], line, header)
			if i > 0 && strings.HasPrefix(line, "|") && strings.Trim(line, "|-: ") == "" {
				header = lines[i-1] + "\n" + line + "\n"
			}
		}
	}
	return append(pages, page)
}
