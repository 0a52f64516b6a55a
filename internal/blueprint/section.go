package blueprint

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// hasWords reports whether one slug holds the other as whole words.
func hasWords(slug, words string) bool { return strings.Contains("-"+slug+"-", "-"+words+"-") }

// labelLevel ranks a bold label, which can stand in for a heading, below all headings.
const labelLevel = 7

// asHeading returns the level and name of a heading or bold label, or else 0.
func (b block) asHeading() (level int, name string) {
	if b.kind == heading {
		return b.level, b.text
	}
	if label, _ := b.label(); label != "" && b.kind == prose && b.level == 0 {
		return labelLevel, label
	}
	return 0, ""
}

// title returns the index of the first heading if it outranks all others, or -1. After other text, only level 1 is a title.
func (d *document) title() int {
	first := slices.IndexFunc(d.blocks, func(b block) bool { return b.kind == heading })
	if first < 0 || first > 0 && d.blocks[first].level > 1 || slices.ContainsFunc(d.blocks[first+1:], func(b block) bool { return b.kind == heading && b.level <= d.blocks[first].level }) {
		return -1
	}
	return first
}

// section returns what stands under the outermost headings that hold one of
// these names (as slugs). The document's title is not such a heading.
func (d *document) section(names ...string) []block {
	var bodies [labelLevel + 1][]block
	title := d.title()
	for i, b := range d.blocks {
		level, name := b.asHeading()
		if level > 0 && i != title && slices.ContainsFunc(names, func(n string) bool { return hasWords(slugOf(name), n) }) {
			bodies[level] = append(bodies[level], d.body(i)...)
		}
	}
	for _, body := range bodies {
		if len(body) > 0 {
			return body
		}
	}
	return nil
}

// body returns what stands under the heading at start. A heading that opens a
// criterion belongs to it whatever its level.
func (d *document) body(start int) []block {
	var body []block
	level, _ := d.blocks[start].asHeading()
	if _, rest := d.blocks[start].label(); level == labelLevel && rest != "" {
		body = append(body, block{raw: rest, text: rest})
	}
	for _, b := range d.blocks[start+1:] {
		if next, name := b.asHeading(); next > 0 && next <= level && !criterionLead().MatchString(name) {
			break
		}
		body = append(body, b)
	}
	return body
}

// holds returns a test of whether a block is one of a section's.
func holds(section []block) func(block) bool {
	type identity struct {
		raw   string
		group ast.Node
	}
	set := map[identity]bool{}
	for _, b := range section {
		set[identity{b.raw, b.group}] = true
	}
	return func(b block) bool { return set[identity{b.raw, b.group}] }
}

// has reports whether a section holds more than subheadings.
func (d *document) has(names ...string) bool {
	return slices.ContainsFunc(d.section(names...), func(b block) bool { return b.kind != heading })
}

// require notes a problem unless the section is there. want says how to write it.
func (d *document) require(want string, names ...string) {
	if !d.has(names...) {
		d.problemf("a section is missing or empty: add %s", want)
	}
}
