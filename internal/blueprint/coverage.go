package blueprint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/lists"
)

// A Mapping is a criterion and the tests that claim to prove it.
type Mapping struct {
	Criterion Criterion
	Tests     []Row // empty when the criterion is not covered
}

// IsManual reports whether only a person is to check the criterion.
func (m Mapping) IsManual() bool {
	return len(m.Tests) > 0 && !slices.ContainsFunc(m.Tests, func(r Row) bool { return !r.IsManual() })
}

// Map returns a Mapping for each criterion, in order, even with an error.
func Map(criteria []Criterion, rows []Row) ([]Mapping, error) {
	mappings := make([]Mapping, len(criteria))
	var stories []string
	for i, c := range criteria {
		mappings[i].Criterion = c
		if c.Story != "" {
			stories = lists.AppendNew(stories, c.Story)
		}
	}
	var problems []error
	for _, r := range rows {
		story := findStory(stories, r.Story)
		for _, id := range r.Criteria {
			i, err := findCriterion(criteria, story, id)
			if err != nil {
				problems = append(problems, fmt.Errorf("the row of %s names %w", r.TestID, err))
			} else if !slices.ContainsFunc(mappings[i].Tests, func(t Row) bool { return t.TestID == r.TestID }) {
				mappings[i].Tests = append(mappings[i].Tests, r)
			}
		}
	}
	return mappings, errors.Join(problems...)
}

// findCriterion returns the index of the one criterion that fits. Story may be unknown.
func findCriterion(criteria []Criterion, story, id string) (int, error) {
	var known, fitting []string
	index := 0
	for i, c := range criteria {
		if story != "" && c.Story != "" && c.Story != story {
			continue
		}
		known = append(known, c.String())
		if c.ID == id {
			fitting, index = append(fitting, c.Story), i
		}
	}
	switch len(fitting) {
	case 0:
		return 0, fmt.Errorf(`%s, which does not exist: use one of %s, or "-" for an extra test`, Criterion{Story: story, ID: id}, strings.Join(known, ", "))
	case 1:
		return index, nil
	}
	return 0, fmt.Errorf("%s without saying of which story: put one of %s in a Story column, as in %s", id, strings.Join(fitting, ", "), rowForm)
}

var (
	storyFile   = pattern(`(?i)\bstory-([^\s/]+)\.md\b`)
	storyAffix  = pattern(`^story-|-md$`)
	storyNumber = pattern(`^\d+-`)
)

// findStory returns the one story that a cell or heading names, or "".
func findStory(stories []string, written string) string {
	if m := storyFile().FindStringSubmatch(written); m != nil {
		written = m[1]
	}
	whole := slugOf(written)
	name := storyAffix().ReplaceAllString(whole, "")
	// From the surest reading to the loosest.
	for _, fits := range []func(story string) bool{
		func(story string) bool { return story == whole },
		func(story string) bool {
			return strings.ReplaceAll(story, "-", "") == strings.ReplaceAll(name, "-", "")
		},
		func(story string) bool { return hasWords(name, storyNumber().ReplaceAllString(story, "")) },
		func(story string) bool { return strings.HasPrefix(story, name+"-") },
	} {
		found := slices.DeleteFunc(slices.Clone(stories), func(s string) bool { return !fits(slugOf(s)) })
		if len(found) == 0 {
			continue
		}
		// "Story 2: pay online" means pay-online, although it holds the name of pay too.
		longest := slices.MaxFunc(found, func(a, b string) int { return len(a) - len(b) })
		rival := func(s string) bool {
			return s != longest && (len(s) == len(longest) || !hasWords(slugOf(longest), slugOf(s)) || !hasWords(name, slugOf(longest)))
		}
		if slices.ContainsFunc(found, rival) {
			return ""
		}
		return longest
	}
	return ""
}
