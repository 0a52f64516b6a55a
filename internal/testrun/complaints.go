package testrun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// NewFaults describes each check that has complaints after a change which it
// did not have before.
func NewFaults(before, after []CheckResult) []string {
	var faults []string
	for _, now := range after {
		i := slices.IndexFunc(before, func(old CheckResult) bool { return old.Command == now.Command })
		switch {
		case now.Passed:
		case i < 0 || before[i].Passed:
			faults = append(faults, strings.TrimSpace(fmt.Sprintf("`%s` now fails.\n%s", now.Command, clip(now.Output, maxFailure))))
		case before[i].Cut: // any complaint may be among those that were lost
		default:
			if added := newComplaints(complaints(before[i].Output), complaints(now.Output)); len(added) > 0 {
				faults = append(faults, fmt.Sprintf("`%s` failed before too, but has new complaints:\n%s", now.Command, clip(strings.Join(added, "\n"), maxFailure)))
			}
		}
	}
	return faults
}

// A complaint is known by its file and its words, never by its place or figures.
type complaint struct{ file, words, text string }

// newComplaints returns the text of those that were added. When a file has one
// more of a kind, any of them may be the new one, so all are shown.
func newComplaints(before, after []complaint) []string {
	type kind struct{ file, words string }
	had, has := map[string]bool{}, map[string]bool{}
	for _, c := range before {
		had[c.file] = true
	}
	for _, c := range after {
		has[c.file] = true
	}
	// Files on one side only count as one, so that a rename adds nothing.
	kindOf := func(c complaint) kind {
		if had[c.file] && has[c.file] {
			return kind{c.file, c.words}
		}
		return kind{"", c.words}
	}
	growth := map[kind]int{}
	for _, c := range before {
		growth[kindOf(c)]--
	}
	for _, c := range after {
		growth[kindOf(c)]++
	}
	var added []string
	for _, c := range after {
		if growth[kindOf(c)] > 0 {
			added = append(added, c.text)
		}
	}
	return added
}

// complaints reads those that name a place in a file, which leaves out quoted
// code, progress and totals. In output with none, each line counts.
func complaints(output string) []complaint {
	var (
		// a.go:1:2: text, a.ts(1,2): text, A.java:[1,2] text, or --> a.rs:1:2 below its text
		placed = regexp.MustCompile(`^(?:\S+: |\[\w+\] |\s*(?:-->|[╭,][─-]\[) ?)?(?:\./)?([^\s:|│][^:|│]*\.[A-Za-z]\w*)(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])(.*)`)
		listed = regexp.MustCompile(`^\s*(?:Line )?\d+:\d+:?\s+(\S.*)`) // below its file's name, as ESLint has it
		figure = regexp.MustCompile(`\b(?:[0-9a-f]{7,}\b|\d[\d.,:]*\s*(?:[µnm]?s\b|[kKM]i?B\b)?)`)
		noise  = regexp.MustCompile(`(?i)^\s*(>?\s*\d*\s*[|│]|[\^~\s]+$|(compiling|checking|finished|download\w*|blocking|updating|locking|done in|at) )|` +
			`\d+ (\w+ )?(problem|error|warning|issue|file|offense)s?\b|complete log|^npm (error|ERR!)`)
	)
	newComplaint := func(file, words, text string) complaint {
		return complaint{file, strings.Join(strings.Fields(figure.ReplaceAllString(words, "#")), " "), strings.TrimSpace(text)}
	}
	var located, lines []complaint
	var above string
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line[:min(len(line), maxLine)], " \t\r\n")
		if line == "" {
			continue
		}
		if m := listed.FindStringSubmatch(line); m != nil {
			located = append(located, newComplaint(above, m[1], above+":"+strings.TrimSpace(line)))
			continue
		}
		switch m := placed.FindStringSubmatch(line); {
		case m != nil && strings.Trim(m[2], ":] ") == "":
			located = append(located, newComplaint(m[1], above, above+"\n"+line))
		case m != nil:
			located = append(located, newComplaint(m[1], m[2], line))
		case !noise.MatchString(line):
			lines = append(lines, newComplaint("", line, line))
		}
		above = strings.TrimSpace(line)
	}
	if len(located) > 0 {
		return located
	}
	return lines
}
