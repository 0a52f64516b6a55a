// Package blueprint knows where a feature's documents live and reads them
// leniently. Paths are relative to the project root and use slashes.
package blueprint

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Documents that belong to the whole project.
const (
	SystemSpec      = ".blueprint/system_specification/SYSTEM_SPEC.md"
	BusinessContext = ".business_context"
)

const (
	featuresDir  = ".blueprint/features"
	folderPrefix = "feature_"
	// maxSlugBytes leaves room for prefixes and suffixes in a 255-byte file name.
	maxSlugBytes = 200
)

// FindRoot returns the nearest folder from dir upwards that holds .blueprint/,
// looking no further than the git root; else the git root; else dir.
func FindRoot(dir string) string {
	at, err := filepath.Abs(dir)
	if err != nil {
		return dir
	}
	for {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil || isDir(filepath.Join(at, ".blueprint")) {
			return at
		}
		if filepath.Dir(at) == at {
			return dir
		}
		at = filepath.Dir(at)
	}
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Slug turns a name that a person typed into one harmless path segment.
func Slug(name string) (string, error) {
	slug := slugOf(name)
	if slug == "" {
		return "", fmt.Errorf("%q cannot name a feature: use at least one letter or digit, as in user-auth", name)
	}
	if len(slug) > maxSlugBytes {
		return "", fmt.Errorf("the feature's name is too long for a folder (%d bytes, at most %d): use a few words, as in user-auth", len(slug), maxSlugBytes)
	}
	return slug, nil
}

// slugOf joins the lower-case words of text with hyphens.
func slugOf(text string) string {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !isAlnum(r) && !unicode.IsMark(r) }) {
		// A mark with no letter before it is what remains of an emoji.
		if word = strings.TrimLeftFunc(word, unicode.IsMark); word != "" {
			words = append(words, word)
		}
	}
	return norm.NFC.String(strings.Join(words, "-"))
}

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// A Feature names the documents of one feature, whether or not they exist.
type Feature struct{ Slug string }

// Find returns the feature that name means: an existing one under its own
// spelling, or else a new one.
func Find(root, name string) (Feature, error) {
	existing := Features(root)
	slug, err := Slug(name)
	for _, exact := range []string{name, strings.TrimPrefix(name, folderPrefix), slug} {
		if slices.Contains(existing, exact) {
			return Feature{exact}, nil
		}
	}
	if err != nil {
		return Feature{}, err
	}
	alike := slices.DeleteFunc(existing, func(s string) bool { return slugOf(s) != slug })
	switch len(alike) {
	case 0:
		return Feature{slug}, nil
	case 1:
		return Feature{alike[0]}, nil
	}
	return Feature{}, fmt.Errorf("%q could mean the features %s: use the exact spelling", name, strings.Join(alike, " or "))
}

// Features returns the slugs of the project's feature folders, sorted.
func Features(root string) []string {
	dir := filepath.Join(root, featuresDir)
	entries, _ := os.ReadDir(dir) // a new project has no such folder
	var slugs []string
	for _, entry := range entries {
		if slug, ok := strings.CutPrefix(entry.Name(), folderPrefix); ok && slug != "" && isDir(filepath.Join(dir, entry.Name())) {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}

// Dir is the feature's folder.
func (f Feature) Dir() string { return featuresDir + "/" + folderPrefix + f.Slug }

func (f Feature) artifacts() string { return "test/artifacts/" + folderPrefix + f.Slug }

// Spec is the path of the feature specification.
func (f Feature) Spec() string { return f.Dir() + "/FEATURE_SPEC.md" }

// Handoff is the path of the handoff that a persona writes.
func (f Feature) Handoff(persona string) string {
	return f.Dir() + "/handoff-" + strings.ToLower(persona) + ".md"
}

// TestSpec is the path of the table that maps criteria to tests.
func (f Feature) TestSpec() string { return f.artifacts() + "/test-spec.md" }

// Plan is the path of the implementation plan.
func (f Feature) Plan() string { return f.Dir() + "/IMPLEMENTATION_PLAN.md" }

// Evidence is the path of the record of what was proven.
func (f Feature) Evidence() string { return f.Dir() + "/EVIDENCE.md" }

// IsStory reports whether file is one of the feature's stories.
func (f Feature) IsStory(file string) bool {
	name := strings.ToLower(path.Base(file))
	matches, _ := path.Match("story-?*.md", name)
	return matches && name != "story-changes.md" && path.Dir(file) == f.Dir()
}

// IsOwnDocument reports whether a file is one of those that the pipeline writes, and not something else in its folders.
func (f Feature) IsOwnDocument(file string) bool {
	return f.IsStory(file) || slices.Contains([]string{
		f.Spec(), f.Handoff("alex"), f.Handoff("cass"), f.Handoff("nigel"), f.TestSpec(), f.Plan(), f.Evidence(), f.StoryChanges(), f.TestChanges(),
	}, file)
}

// IsDocument reports whether file is in one of the feature's two folders.
func (f Feature) IsDocument(file string) bool {
	file = path.Clean(file)
	return strings.HasPrefix(file, f.Dir()+"/") || strings.HasPrefix(file, f.artifacts()+"/")
}
