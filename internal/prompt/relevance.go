package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	mostRelated = 40
	// minExcerpt is the least budget, in bytes, from which it is worth picking sections.
	minExcerpt = 4_000
)

// stems calls visit with the start of each word, in lower case. It splits camelCase.
func stems(text string, visit func(stem string)) {
	const shortest, longest = 3, 5
	start, wasLower := -1, false
	for i, r := range text + " " {
		if start >= 0 && (!unicode.IsLetter(r) || wasLower && unicode.IsUpper(r)) {
			if word := strings.TrimSuffix(text[start:i], "s"); len(word) >= shortest {
				visit(strings.ToLower(word[:min(len(word), longest)]))
			}
			start = -1
		}
		if wasLower = unicode.IsLower(r); start < 0 && unicode.IsLetter(r) {
			start = i
		}
	}
}

// rank returns the indexes of the texts that share words with the topic, best first. A rare word counts for more.
func rank(texts []string, topic string) []int {
	holders := map[string][]int{}
	stems(topic, func(stem string) { holders[stem] = nil })
	for i, text := range texts {
		stems(text, func(stem string) {
			if seen, isWanted := holders[stem]; isWanted && (len(seen) == 0 || seen[len(seen)-1] != i) {
				holders[stem] = append(seen, i)
			}
		})
	}
	scores := map[int]float64{}
	for _, stem := range slices.Sorted(maps.Keys(holders)) {
		for _, i := range holders[stem] {
			scores[i] += math.Log(float64(len(texts)+1) / float64(len(holders[stem])))
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
}

func related(files []string, topic string) (names []string) {
	ranked := rank(files, topic)
	for _, i := range ranked[:min(len(ranked), mostRelated)] {
		names = append(names, files[i])
	}
	return names
}

// excerpt keeps the opening of a document and the passages nearest to the topic, and says what it leaves out.
func excerpt(document, topic string, budget int) string {
	const passageSize = 2_000
	var passages []string
	var starts []int // line numbers
	number, from, at, wasBlank := 0, 0, 0, false
	for line := range strings.Lines(document) {
		number++
		if size := at - from; number == 1 || strings.HasPrefix(line, "#") || size > passageSize && wasBlank || size > 2*passageSize {
			if number > 1 {
				passages = append(passages, document[from:at])
			}
			from, starts = at, append(starts, number)
		}
		at, wasBlank = at+len(line), strings.TrimSpace(line) == ""
	}
	passages, starts = append(passages, document[from:]), append(starts, number+1)

	isKept := make([]bool, len(passages))
	for _, i := range append([]int{0}, rank(passages, topic)...) {
		if !isKept[i] && len(passages[i]) <= budget {
			isKept[i], budget = true, budget-len(passages[i])
		}
	}
	var text strings.Builder
	for i := 0; i < len(passages); i++ {
		if isKept[i] {
			text.WriteString(passages[i])
			continue
		}
		first := i
		for i+1 < len(passages) && !isKept[i+1] {
			i++
		}
		opening, _, _ := strings.Cut(passages[first], "\n")
		fmt.Fprintf(&text, "[Lines %d to %d are left out, from %.60q on. Read them if you need them.]\n", starts[first], starts[i+1]-1, opening)
	}
	return strings.TrimRight(text.String(), "\n")
}
