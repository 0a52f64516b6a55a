package report

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/proof"
	"murmur8/internal/tui"
)

const (
	maxDocument   = 256 << 10
	maxLockedFile = 64 << 20
)

// A Feature is one folder of .blueprint/features.
type Feature struct {
	blueprint.Feature
	Title    string
	Record   *proof.Record // nil without evidence
	Edited   []string      // locked files that are no longer as the evidence has them
	Notes    []string      // what could not be read
	Stories  []*Story
	Tally    Tally
	Handoffs []Handoff
	Chain    []*Run // oldest first

	root string
}

// A Story is a group of criteria. The spec's rules are one with no name.
type Story struct {
	Name, Title string
	Criteria    []*Criterion
}

// A Criterion has the evidence's rows for it or, lacking those, the tests that the test spec names.
type Criterion struct {
	ID, Title string
	Rows      []proof.RecordRow
	Planned   []string
}

// Verdict is what the evidence says of the criterion.
func (c *Criterion) Verdict() Verdict { return verdictOf(c.Rows) }

// A Handoff is one persona's note to the next.
type Handoff struct {
	From, To string
	Body     template.HTML
}

func readFeature(root string, feature blueprint.Feature) *Feature {
	f := &Feature{Feature: feature, root: root}
	f.readEvidence()
	// The original's documents often lack a part, so the readers' complaints are passed over.
	spec, _ := blueprint.ParseSpec(f.document(f.Spec()))
	f.Title = cmp.Or(spec.Title, f.Slug)
	criteria := f.readStories()
	if len(f.Stories) == 0 {
		criteria = spec.Rules
	}
	f.addCriteria(criteria)
	for i, persona := range personas[:len(personas)-1] {
		if text := f.document(f.Handoff(persona)); text != "" {
			f.Handoffs = append(f.Handoffs, Handoff{persona, personas[i+1], template.HTML(tui.MarkdownHTML(text, 5))})
		}
	}
	return f
}

func (f *Feature) read(name string, stat func(string) (fs.FileInfo, error), limit int64) ([]byte, error) {
	name = filepath.Join(f.root, name)
	info, err := stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	return os.ReadFile(name)
}

// document returns "" for one that is absent. It follows no link, as one could put a private file into a page that is passed around.
func (f *Feature) document(name string) string {
	data, err := f.read(name, os.Lstat, maxDocument)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.Notes = append(f.Notes, fmt.Sprintf("%s is left out: %v", name, err))
	}
	return blueprint.Text(data)
}

func (f *Feature) readEvidence() {
	text := f.document(f.Evidence())
	if text == "" {
		return
	}
	record, err := proof.ReadEvidence(f.Evidence(), text)
	if err != nil {
		f.Notes = append(f.Notes, err.Error())
		return
	}
	f.Record = &record
	for _, name := range slices.Sorted(maps.Keys(record.Digests)) {
		if data, err := f.read(name, os.Stat, maxLockedFile); err != nil || proof.Digest(data) != record.Digests[name] {
			f.Edited = append(f.Edited, name)
		}
	}
}

func (f *Feature) readStories() (criteria []blueprint.Criterion) {
	entries, err := os.ReadDir(filepath.Join(f.root, f.Dir()))
	if err != nil {
		f.Notes = append(f.Notes, err.Error())
	}
	for _, entry := range entries {
		file := f.Dir() + "/" + entry.Name()
		if !f.IsStory(file) {
			continue
		}
		text := f.document(file)
		own := f.recordedCriteria(file)
		if len(own) == 0 {
			own, _ = blueprint.ParseStory(file, text)
		}
		if len(own) == 0 {
			f.Notes = append(f.Notes, "No acceptance criterion was found in "+file)
			continue
		}
		f.Stories = append(f.Stories, &Story{Name: own[0].Story, Title: cmp.Or(firstHeading(text), own[0].Story)})
		criteria = append(criteria, own...)
	}
	// Titles tend to start with the story's number, which file names lack.
	slices.SortStableFunc(f.Stories, func(a, b *Story) int { return cmp.Compare(storyNumber(a.Title), storyNumber(b.Title)) })
	return criteria
}

// recordedCriteria spares the parsing of a story that is still as the evidence has it, which would be most of a report's work.
func (f *Feature) recordedCriteria(story string) (criteria []blueprint.Criterion) {
	if f.Record == nil || f.Record.Digests[story] == "" || slices.Contains(f.Edited, story) {
		return nil
	}
	for _, row := range f.Record.Rows {
		if story == f.Dir()+"/story-"+row.Criterion.Story+".md" {
			criteria = append(criteria, row.Criterion)
		}
	}
	return criteria
}

func firstHeading(text string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n# ")
	title, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(title)
}

func storyNumber(title string) (n int) {
	_, _ = fmt.Sscanf(title, "Story %d", &n) // 0 if it has none
	return n
}

// addCriteria joins the documents' criteria with the evidence's, so that one which only either has is still shown.
func (f *Feature) addCriteria(criteria []blueprint.Criterion) {
	for _, c := range criteria {
		f.criterion(c)
	}
	if f.Record != nil {
		for _, row := range f.Record.Rows {
			c := f.criterion(row.Criterion)
			c.Rows = append(c.Rows, row)
		}
	} else {
		rows, _ := blueprint.ParseTestSpec(f.document(f.TestSpec()))
		mappings, _ := blueprint.Map(criteria, rows)
		for _, m := range mappings {
			c := f.criterion(m.Criterion)
			for _, row := range m.Tests {
				c.Planned = append(c.Planned, row.TestID)
			}
		}
	}
	for _, story := range f.Stories {
		for _, c := range story.Criteria {
			f.Tally[c.Verdict()]++
		}
	}
}

// criterion finds a criterion in its story, adding either if it is new.
func (f *Feature) criterion(c blueprint.Criterion) *Criterion {
	i := slices.IndexFunc(f.Stories, func(s *Story) bool { return s.Name == c.Story })
	if i < 0 {
		i, f.Stories = len(f.Stories), append(f.Stories, &Story{Name: c.Story, Title: cmp.Or(c.Story, "Rules of the specification")})
	}
	story := f.Stories[i]
	j := slices.IndexFunc(story.Criteria, func(known *Criterion) bool { return known.ID == c.ID })
	if j < 0 {
		j, story.Criteria = len(story.Criteria), append(story.Criteria, &Criterion{ID: c.ID, Title: c.Title})
	}
	return story.Criteria[j]
}
