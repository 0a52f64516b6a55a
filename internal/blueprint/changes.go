package blueprint

import (
	"path"
	"slices"
	"strings"
)

// StoryChanges is the note that says which stories a refinement changes, and why.
func (f Feature) StoryChanges() string { return f.Dir() + "/story-changes.md" }

// TestChanges is the same for tests.
func (f Feature) TestChanges() string { return f.Dir() + "/test-changes.md" }

// A Listing is what such a note says of one story or test.
type Listing int

// The listings, weakest first.
const (
	Unlisted Listing = iota
	ListedUnchanged
	Mentioned // with others, or in a way that could mean either
	ListedChanged
)

// AllowsChange reports whether the note accounts for a change.
func (l Listing) AllowsChange() bool { return l >= Mentioned }

const unchangedWords = `un(?:changed|affected|touched)|not (?:affected|changed)|no changes?|still valid`

var (
	saysUnchanged = pattern(`(?i)\b(?:` + unchangedWords + `)\b`)
	// "Unchanged: x", "x: unchanged" or a cell that says so, but not "the cap rises and the rate is unchanged".
	onlyUnchanged = pattern(`(?i)(?:^\W*|[:|—–(]\W*| - )(?:` + unchangedWords + `)\b`)
)

// Listings reads a note of changes. mentions says whether a line names one of names.
func Listings(note string, names []string, mentions func(line, name string) bool) map[string]Listing {
	listings, isUnchangedSection := map[string]Listing{}, false
	for line := range strings.Lines(note) {
		named := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mentions(line, name) })
		if strings.HasPrefix(line, "#") {
			isUnchangedSection = len(named) == 0 && saysUnchanged().MatchString(line)
		}
		listing := ListedChanged
		if isUnchangedSection || onlyUnchanged().MatchString(line) {
			listing = ListedUnchanged
		} else if len(named) > 1 || saysUnchanged().MatchString(line) {
			listing = Mentioned
		}
		for _, name := range named {
			listings[name] = max(listings[name], listing)
		}
	}
	return listings
}

// MentionsStory reports whether a line names a story's file, with or without its extension.
func MentionsStory(line, file string) bool {
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return !isAlnum(r) && r != '-' && r != '_' })
	return slices.Contains(words, strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file))))
}
