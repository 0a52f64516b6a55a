package prompt

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"murmur8/internal/blueprint"
	"murmur8/internal/lists"
	"murmur8/internal/secret"
)

// Budgets, in bytes.
const (
	// DefaultBudget is for the files that are shown only if they fit.
	DefaultBudget = 80_000
	// smallProject is the size up to which showing all the code costs less than a round of reading.
	smallProject = 24_000
	mapBudget    = 8_000
)

// Context names the files that a prompt shows.
type Context struct {
	Stack        string            // one line on the language and tools
	Topic        string            // what the task is about, by which things are picked from a large project
	Files        []string          // every file of the project
	Instructions []string          // always shown whole, if they exist
	Required     []string          // likewise
	Wanted       []string          // shown in this order while Budget lasts; the rest are named
	Code         []string          // shown only if all of it is small
	Abridged     map[string]string // what is shown in place of these files
	Budget       int
	Secrets      secret.Guard
}

type file struct{ Path, Content string }

type shown struct {
	Instructions, Inputs []file
	Omitted              []string
	Map                  string
	Related              []string // when the map is too coarse to name files
}

func (c Context) gather(root string) shown {
	var view shown
	var isCoarse bool
	if view.Map, isCoarse = fileMap(c.Files); isCoarse {
		view.Related = related(c.Code, c.Topic)
	}
	for _, name := range c.Instructions {
		// CLAUDE.md is often a link to AGENTS.md, or a copy.
		if f, ok := read(root, name); ok && !slices.ContainsFunc(view.Instructions, func(seen file) bool { return seen.Content == f.Content }) {
			view.Instructions = append(view.Instructions, f)
		}
	}

	seen, budget := map[string]bool{}, int64(c.Budget)
	wanted := c.Wanted
	if c.Budget > 0 && IsSmall(root, c.Code) {
		wanted = slices.Concat(wanted, c.Code)
	}
	for i, name := range slices.Concat(c.Required, wanted) {
		info, err := os.Lstat(path.Join(root, name))
		optional := i >= len(c.Required)
		// A link could lead to a file that was never meant for a model.
		if seen[name] || err != nil || !info.Mode().IsRegular() {
			continue
		}
		seen[name] = true
		if isLarge := optional && info.Size() > min(budget, int64(c.Budget)/2); isLarge && path.Ext(name) == ".md" && budget > minExcerpt {
			f, _ := read(root, name)
			f.Content = excerpt(f.Content, c.Topic, int(budget/2))
			view.Inputs, budget = append(view.Inputs, f), budget-int64(len(f.Content))
		} else if optional && info.Size() > budget {
			view.Omitted = append(view.Omitted, name)
		} else if f, ok := read(root, name); !ok || optional && c.Secrets.Mask(f.Content) != f.Content { // or he might write the mask back
			view.Omitted = append(view.Omitted, name)
		} else {
			f.Content = cmp.Or(c.Abridged[name], f.Content)
			view.Inputs = append(view.Inputs, f)
			if optional {
				budget -= info.Size()
			}
		}
	}
	// The code comes first and in one order, as it is what the personas' prompts share.
	code, rest := lists.Partition(view.Inputs, func(f file) bool { return slices.Contains(c.Code, f.Path) })
	slices.SortFunc(code, func(a, b file) int { return strings.Compare(a.Path, b.Path) })
	view.Inputs = slices.Concat(code, rest)
	return view
}

// read returns a file if it is text.
func read(root, name string) (file, bool) {
	data, err := os.ReadFile(path.Join(root, name))
	text := blueprint.Text(data)
	isText := utf8.ValidString(text) && !strings.ContainsRune(text, 0)
	return file{name, strings.TrimRight(text, "\n")}, err == nil && isText
}

// IsSmall reports whether a prompt shows all of this code.
func IsSmall(root string, names []string) bool {
	budget := int64(smallProject)
	for _, name := range names {
		if info, err := os.Lstat(path.Join(root, name)); err == nil {
			budget -= info.Size()
		}
		if budget < 0 {
			return false
		}
	}
	return true
}
