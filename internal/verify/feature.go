package verify

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/lists"
	"murmur8/internal/proof"
	"murmur8/internal/testrun"
)

// A feature is its documents as they are now. They, and not the evidence, say what must be tested.
type feature struct {
	Feature
	paths    blueprint.Feature
	record   *proof.Record // nil without evidence that can be read
	rows     []blueprint.Row
	mappings []blueprint.Mapping
	flaws    []string // in its documents
	files    []string // its test sources
	claims   []proof.Claim
	// isStrict is false for a feature that this program did not build, whose files may not say which test proves what.
	isStrict bool
}

// readFile reads a project file whose name may come from the evidence.
func readFile(root, name string) ([]byte, bool) {
	if info, err := os.Stat(filepath.Join(root, name)); err != nil || !filepath.IsLocal(name) || !info.Mode().IsRegular() {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(root, name))
	return data, err == nil
}

func readFeature(root, slug string) *feature {
	f := &feature{Feature: Feature{Slug: slug}, paths: blueprint.Feature{Slug: slug}}
	text := func(name string) string {
		data, _ := readFile(root, name)
		return blueprint.Text(data)
	}
	flaw := func(name string, err error) {
		if err != nil {
			f.flaws = append(f.flaws, name+": "+err.Error())
		}
	}
	var stories []string
	var criteria []blueprint.Criterion
	entries, _ := os.ReadDir(filepath.Join(root, f.paths.Dir())) // it was just listed
	for _, entry := range entries {
		if name := path.Join(f.paths.Dir(), entry.Name()); f.paths.IsStory(name) {
			more, err := blueprint.ParseStory(name, text(name))
			stories, criteria = append(stories, name), append(criteria, more...)
			flaw(name, err)
		}
	}
	if len(stories) == 0 {
		spec, _ := blueprint.ParseSpec(text(f.paths.Spec())) // only its rules matter here
		criteria = spec.Rules
	}
	var err error
	if testSpec := text(f.paths.TestSpec()); testSpec != "" {
		f.rows, err = blueprint.ParseTestSpec(testSpec)
		flaw(f.paths.TestSpec(), err)
	}
	f.mappings, err = blueprint.Map(criteria, f.rows)
	flaw(f.paths.TestSpec(), err)

	if _, f.isStrict = readFile(root, f.paths.Evidence()); f.isStrict {
		f.readEvidence(root, text(f.paths.Evidence()), stories)
	}
	return f
}

func (f *feature) readEvidence(root, text string, stories []string) {
	record, err := proof.ReadEvidence(f.paths.Evidence(), text)
	if err != nil {
		f.Problems = append(f.Problems, err.Error()+".")
		return
	}
	f.record = &record
	for _, row := range record.Rows {
		f.files = lists.AppendNew(f.files, row.Files...)
	}
	for _, name := range lists.AppendNew(slices.Sorted(maps.Keys(record.Digests)), stories...) {
		if data, found := readFile(root, name); !found || proof.Digest(data) != record.Digests[name] {
			f.Changed = append(f.Changed, name)
		}
		if testrun.IsSource(name) {
			f.files = lists.AppendNew(f.files, name)
		}
	}
}

// recorded returns the evidence's rows that match.
func (f *feature) recorded(matches func(proof.RecordRow) bool) []proof.RecordRow {
	if f.record == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.record.Rows), func(row proof.RecordRow) bool { return !matches(row) })
}

func (p *project) sources(files []string) map[string]string {
	sources := map[string]string{}
	for _, file := range files {
		if data, found := readFile(p.Root, file); found {
			sources[file] = blueprint.Text(data)
		}
	}
	return sources
}

// findFiles adds the test files that the original names after a feature, and those that its tests have moved to.
func (p *project) findFiles(f *feature) {
	present := p.sources(f.files)
	moved := f.recorded(func(row proof.RecordRow) bool {
		return row.Name != "" && !slices.ContainsFunc(row.Files, func(file string) bool { return present[file] != "" })
	})
	if f.record != nil && len(moved) == 0 {
		return
	}
	tests := slices.Clone(p.green.Tests)
	for _, u := range p.green.Unbuilt {
		for _, file := range u.Files {
			tests = append(tests, testrun.Test{File: file})
		}
	}
	plain := strings.NewReplacer("-", "_", "test_", "", "_test", "")
	for _, test := range tests {
		stem, _, _ := strings.Cut(path.Base(test.File), ".")
		isNamed := f.record == nil && strings.TrimSuffix(plain.Replace(stem), "_edge") == plain.Replace("feature_"+f.Slug)
		if isNamed || slices.ContainsFunc(moved, func(row proof.RecordRow) bool { return row.Name == test.Name }) {
			f.files = lists.AppendNew(f.files, test.File)
		}
	}
}
