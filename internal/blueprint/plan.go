package blueprint

import (
	"cmp"
	"slices"
	"strings"

	"murmur8/internal/lists"
)

// A Plan is what the engine needs from an implementation plan.
type Plan struct {
	Files []string // those it says it will create, modify or delete
}

// A step's path is bracketed, quoted or a single word, and may itself hold brackets.
var planStep = pattern("^(?:(?:Step )?\\d+[.:)] *)?[*`]*(?:\\[(.+?)\\]|([^`]+)`|(\\S+[./]\\S+))[*`]*[-—–: ]+\\**(?i:create|modify|delete)\\b")

// ParsePlan reads an implementation plan.
func ParsePlan(text string) (Plan, error) {
	d := parse(text)
	d.require(`"## Summary", with the approach in a few lines`, "summary")
	if len(d.section("steps")) == 0 {
		d.require(`"## Steps", each written as "1. [path/to/file] CREATE — purpose | Tests: T-1.1" (or MODIFY, or DELETE)`, "steps")
	}
	var files []string
	for _, b := range d.blocks {
		if m := planStep().FindStringSubmatch(b.raw); m != nil {
			files = append(files, strings.Split(cmp.Or(m[1], m[2], m[3]), ",")...)
		}
	}
	for _, b := range d.section("files") {
		if b.kind == row {
			files = append(files, strings.Split(b.cell(max(0, b.column("path", "file"))), ",")...)
		}
	}
	var plan Plan
	for _, file := range files {
		if quoted := strings.Split(file, "`"); len(quoted) > 2 {
			file = quoted[1]
		}
		plan.Files = lists.AppendNew(plan.Files, strings.TrimPrefix(strings.Trim(file, "`* "), "./"))
	}
	plan.Files = slices.DeleteFunc(plan.Files, func(file string) bool { return file == "" })
	return plan, d.err()
}
