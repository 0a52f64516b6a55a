package scratch

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/testrun"
)

// smallTree is the number of files up to which choosing among them saves nothing.
const smallTree = 2000

// CopyNear copies, of a large tree, only what these files seem to need: their folders,
// the folders above, fixtures, and every folder that an import names. It may miss
// something, so a failure in it must be confirmed in a whole copy.
func (s *Source) CopyNear(files []string) (*Copy, error) {
	if len(s.entries) <= smallTree {
		return s.Copy()
	}
	left, named := map[string][]git.Entry{}, map[string][]string{}
	for _, e := range s.entries {
		dir := ownerOf(e.Path)
		if left[dir] == nil {
			named[path.Base(dir)] = append(named[path.Base(dir)], dir)
		}
		left[dir] = append(left[dir], e)
	}
	var wanted []git.Entry
	want := func(dir string) {
		for ; ; dir = path.Dir(dir) {
			wanted = append(wanted, left[dir]...)
			if delete(left, dir); dir == "." {
				return
			}
		}
	}
	for _, file := range files {
		want(ownerOf(file))
	}
	for dir := ".."; len(dir) <= 3*strings.Count(s.repo.Prefix, "/"); dir += "/.." {
		want(dir)
	}
	imports, word := regexp.MustCompile(`(?m)^.*\b(import|require|from|use|mod|include)\b.*|^\s*(\w+ )?"[^"\s]+"\s*$`), regexp.MustCompile(`[\w-]+`)
	return s.copy(func(c *Copy) error {
		for len(wanted) > 0 {
			round := wanted
			wanted = nil
			if err := c.export(round); err != nil {
				return err
			}
			for _, e := range round {
				if !e.IsRegular() || !testrun.IsSource(e.Path) {
					continue
				}
				text, _ := os.ReadFile(filepath.Join(c.Root, e.Path)) // it was just written
				for _, name := range word.FindAllString(strings.Join(imports.FindAllString(string(text), -1), " "), -1) {
					for _, dir := range named[name] {
						want(dir)
					}
					delete(named, name)
				}
			}
		}
		return nil
	})
}

// ownerOf is a file's folder or, for a fixture, the folder that the fixtures serve.
func ownerOf(file string) string {
	parts := strings.Split(path.Dir(file), "/")
	if i := slices.IndexFunc(parts, func(part string) bool {
		return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "__snapshots__", "__mocks__"}, part)
	}); i >= 0 {
		parts = parts[:i]
	}
	return path.Clean(path.Join(parts...))
}
