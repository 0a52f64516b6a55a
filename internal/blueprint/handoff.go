package blueprint

import (
	"path"
	"strings"

	"murmur8/internal/lists"
)

// A Handoff is the note that one persona leaves for the next.
type Handoff struct {
	For   string
	Paths []string // whatever looks like a path, in order; some may not exist
}

var (
	addressee = pattern(`(?i)^for ?: ?(\pL+)`)
	// A path with spaces is only recognised between backticks.
	pathToken = pattern("`\\w[^`\\n]*/[^`\\n]*\\.\\w+`|[^\\s`,;|<>\"'*—]+")
	lineRef   = pattern(`[:#][^/]*$`)
	fileName  = pattern(`^(?:(?:.{2,})?\.[a-z][a-z0-9]*|.\.[a-z]{2,}|(?:Make|Docker|Gem|Rake|Just)file)$`)
)

// ParseHandoff reads a handoff. It returns what it could read even with an error.
func ParseHandoff(text string) (Handoff, error) {
	d := parse(text)
	d.require(`"### Key Decisions" with one to five bullets`, "decisions")
	d.require(`"### Files Created" (or "### Files to Create", or "### Relevant Files") with one path a bullet`, "files")
	d.require(`"### Open Questions", with "None" if there are none`, "questions")
	d.require(`"### Critical Context", saying what the next persona must know`, "critical-context")
	var h Handoff
	for _, b := range d.blocks {
		if m := addressee().FindStringSubmatch(b.text); m != nil && h.For == "" {
			h.For = m[1]
		}
		for _, token := range pathToken().FindAllString(strings.ReplaceAll(b.raw, "](", " "), -1) {
			// Quoted words may be one path or a command that holds some.
			for _, word := range append([]string{token}, strings.Fields(token)...) {
				if file := trimPath(word); looksLikePath(file, b) {
					h.Paths = lists.AppendNew(h.Paths, file)
				}
			}
		}
	}
	return h, d.err()
}

// trimPath strips the punctuation, line numbers and symbol names that prose puts around a path.
func trimPath(token string) string {
	token = strings.TrimRight(strings.TrimLeft(token, "`*([ "), "`*)].:!? ")
	return strings.TrimPrefix(lineRef().ReplaceAllString(token, ""), "./")
}

func looksLikePath(token string, in block) bool {
	if strings.Contains(token, "://") || !strings.ContainsFunc(token, isAlnum) {
		return false
	}
	if fileName().MatchString(path.Base(token)) {
		return true
	}
	// With no extension it could be "and/or", so it has to be set apart.
	setApart := strings.HasSuffix(token, "/") || strings.Contains(in.raw, "`"+token+"`") || in.kind == item && strings.HasPrefix(in.text, token)
	return strings.Contains(token, "/") && setApart
}
