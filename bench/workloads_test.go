package bench

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"golang.org/x/tools/txtar"

	"murmur8/internal/agent"
	"murmur8/internal/mockmodel"
)

// overtime is a small feature in Python.
func overtime(t testing.TB) mockmodel.Feature {
	f := recorded(t, "overtime", nil)
	f.TestCommand, f.Passed = "pytest", "7 passed"
	return f
}

type surcharge struct {
	N                         int
	Name, Field, Unit, Reason string
	Free, Rate, Cap           int
}

func (s surcharge) Title() string   { return strings.ToUpper(s.Name[:1]) + s.Name[1:] }
func (s surcharge) CappedFrom() int { return s.Free + s.Cap/s.Rate }

// surcharges is a feature of ten stories, in a large JavaScript project with a slow suite.
func surcharges(t testing.TB) mockmodel.Feature {
	f := recorded(t, "surcharges", []surcharge{
		{1, "weight", "weightKg", "kilograms", "a heavy shipment", 20, 75, 6000},
		{2, "length", "lengthCm", "centimetres", "a long parcel", 120, 20, 3000},
		{3, "distance", "distanceKm", "kilometres", "a far address", 50, 35, 7000},
		{4, "stairs", "floors", "floors", "carrying goods upstairs", 2, 300, 2400},
		{5, "waiting", "waitMinutes", "minutes", "waiting at the door", 10, 50, 4500},
		{6, "storage", "storageDays", "days", "holding goods at the depot", 3, 250, 5000},
		{7, "insurance", "valueHundreds", "hundreds of dollars", "insuring valuable goods", 5, 120, 12000},
		{8, "pieces", "pieces", "pieces", "a shipment in many pieces", 4, 150, 3600},
		{9, "stops", "extraStops", "stops", "stops on the way", 1, 600, 4800},
		{10, "cooling", "coolingHours", "hours", "keeping goods cold", 6, 225, 5400},
	})
	f.TestCommand, f.Passed = "node --test test/shipping", "# fail 0"
	return f
}

// recorded fills in an archive from testdata. Each name in it starts with the stage that delivers the file.
func recorded(t testing.TB, slug string, data any) mockmodel.Feature {
	t.Helper()
	page, err := template.New(slug + ".txtar").Funcs(template.FuncMap{
		"dollars": func(cents int) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) },
		"add":     func(a, b int) int { return a + b },
		"sub":     func(a, b int) int { return a - b },
		"mul":     func(a, b int) int { return a * b },
	}).ParseFiles(filepath.Join("testdata", slug+".txtar"))
	var text bytes.Buffer
	if err == nil {
		err = page.Execute(&text, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]agent.File{}
	for _, file := range txtar.Parse(text.Bytes()).Files {
		stage, name, _ := strings.Cut(file.Name, "/")
		files[stage] = append(files[stage], agent.File{Path: name, Content: string(file.Data)})
	}
	needs := map[string][]string{}
	for line := range strings.Lines(files["needs"][0].Content) {
		needs[strings.Fields(line)[0]] = strings.Fields(line)[1:]
	}
	return mockmodel.Feature{
		Slug: slug, Request: files["request"][0].Content, Project: files["project"], Needs: needs,
		Files: func(stage string) []agent.File { return files[stage] },
	}
}
