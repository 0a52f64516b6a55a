package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/git"
	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/workspace"
)

// excerpt keeps the first lines of a long text, and the start of a long line.
func excerpt(text string, most int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("... and %d more lines", len(lines)-most))
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.2000s", line)
	}
	return strings.Join(lines, "\n")
}
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
func list(changes []git.Change) string { return proof.Sample(workspace.Paths(changes)) }

// directives returns the paragraphs of prose that start with a word and a colon, less that word.
func directives(prose, word string) (found []string) {
	start := regexp.MustCompile("(?m)^[ \t>*_`-]*" + word + "[*_]*:[*_ \t]*")
	for _, rest := range start.Split(strings.ReplaceAll(prose, "\r\n", "\n"), -1)[1:] {
		paragraph := regexp.MustCompile("\n(\n|[ \t>*_`-]*(CAUSE|[A-Z]{7,})[*_]*:)").Split(rest, 2)[0]
		found = append(found, strings.Trim(paragraph, " \t\n`"))
	}
	return found
}

func isNone(directive string) bool {
	return slices.Contains([]string{"none", "none found", "n/a", "no"}, strings.ToLower(strings.Trim(plain.FirstLine(directive), ". *`()")))
}

func bullets(items []string) string { return excerpt("- "+strings.Join(items, "\n- "), 20) }
