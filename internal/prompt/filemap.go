package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// fileMap lists the files folder by folder or, for a large project, counts
// them by folder, as deep as fits.
func fileMap(files []string) (text string, isCoarse bool) {
	names := map[string][]string{}
	for _, name := range files {
		dir, base := path.Split(name)
		names[dir] = append(names[dir], base)
	}
	list := func(folders map[string]string) string {
		var lines []string
		for _, dir := range slices.Sorted(maps.Keys(folders)) {
			lines = append(lines, cmp.Or(dir, "./")+" "+folders[dir])
		}
		return strings.Join(lines, "\n")
	}
	folders := map[string]string{}
	for dir, bases := range names {
		folders[dir] = strings.Join(bases, ", ")
	}
	text = list(folders)
	isCoarse = len(text) > mapBudget
	for depth := 4; len(text) > mapBudget && depth >= 1; depth-- {
		counts := map[string]int{}
		for dir, bases := range names {
			parts := strings.SplitAfter(dir, "/")
			counts[strings.Join(parts[:min(depth, len(parts))], "")] += len(bases)
		}
		clear(folders)
		for dir, count := range counts {
			folders[dir] = fmt.Sprintf("(%d files)", count)
		}
		text = list(folders)
	}
	if len(text) > mapBudget {
		cut := strings.LastIndex(text[:mapBudget], "\n") + 1
		text = fmt.Sprintf("%s... and %d more folders", text[:cut], strings.Count(text[cut:], "\n")+1)
	}
	return cmp.Or(text, "(none yet)"), isCoarse
}
