package proof

import (
	"maps"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
)

// Cases cuts test files into the text of each id's tests, and what each file has
// besides. It goes by indentation, which every language's formatter keeps: a test
// is a line that carries an id, its decorators, what is indented under it, and its closing line.
func Cases(sources map[string]string, ids []string) (byID, shared map[string]string) {
	byID, shared = map[string]string{}, map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		lines := slices.DeleteFunc(strings.Split(sources[file], "\n"), func(line string) bool { return strings.TrimSpace(line) == "" || isComment(line) })
		isInCase := make([]bool, len(lines))
		for i, line := range lines {
			for _, id := range ids {
				if !blueprint.MentionsID(line, id) {
					continue
				}
				start, end := caseAround(lines, i)
				for j := start; j < end; j++ {
					isInCase[j], byID[id] = true, byID[id]+strings.Join(strings.Fields(lines[j]), " ")+"\n"
				}
			}
		}
		for i, line := range lines {
			if !isInCase[i] {
				shared[file] += line + "\n"
			}
		}
	}
	return byID, shared
}

func caseAround(lines []string, at int) (start, end int) {
	depth := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " \t")) }
	begins := func(i int, marks ...string) bool {
		return depth(i) == depth(at) && slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(lines[i][depth(i):], mark) })
	}
	for start = at; start > 0 && begins(start-1, "@", "#["); {
		start--
	}
	for end = at + 1; end < len(lines) && (depth(end) > depth(at) || begins(end, "{", "}", ")", "]", "end")); {
		end++
	}
	return start, end
}
