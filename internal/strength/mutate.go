package strength

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A kind says which mutations may share a run. They keep types and seldom crash,
// but a test that a wrong condition has cut short would never meet a wrong value.
type kind int

const (
	value kind = iota
	condition
	alone
	crash // only a test that expects no exception can notice it
)

// A mutation replaces a few bytes in one line.
type mutation struct {
	line       *line
	start, end int
	with       string
	kind       kind
}

// A line is a changed line of code.
type line struct {
	file         string
	number, at   int    // at is its offset in the file
	text, code   string // as written, and masked
	previous     string // the masked line of code above
	outer        []string
	block        string // names the block that it is in
	lang         language
	words        []string // its names and those of the blocks around it
	tried        int
	survivor     string // the line as a mutant that passed had it
	isNoticed    bool
	isInOpenLoop bool
}

const maxLineLength = 400 // anything longer was generated

var patterns = sync.OnceValue(func() (p struct{ untouchable, loop, openLoop, fragile, word, groups *regexp.Regexp }) {
	// Imports and declarations only stop the build. Code that deletes or kills must not go astray.
	p.untouchable = regexp.MustCompile(`^\s*(import\b|from \S+ import|package |use |#|@|export .* from |\} from |"\x01*";?\s*$)|\brequire\(|__name__|` +
		`\b(RemoveAll|rmtree|rm|rmSync|rimraf|remove_dir_all|rm_rf|[kK]ill\w*)\b`)
	p.loop = regexp.MustCompile(`^\s*(\} )?(for|while|loop|do|until)\b`)
	p.openLoop = regexp.MustCompile(`^\s*((while|loop|do|until)\b|for [^;:]*\{\s*$|for \{)`)
	p.fragile = regexp.MustCompile(`^\s*case\b|[cC]ompile\(|RegExp\(`)
	p.word = regexp.MustCompile(`[A-Za-z_]\w{2,}`)
	p.groups = regexp.MustCompile(`^.*(::| > )|\[.*\]$`)
	return p
})

// mutationsOf returns the ways to break the given lines of a file, which are counted from 1.
func mutationsOf(file, text string, numbers []int) (all []mutation) {
	lang, p := languageOf(file), patterns()
	var outer []string // the lines that open the blocks around this one
	at, number, previous := 0, 0, ""
	for code := range strings.Lines(mask(text, lang)) {
		number++
		l := &line{file: file, number: number, at: at, code: strings.TrimRight(code, " \t\n"), previous: previous, lang: lang}
		l.text = text[at : at+len(l.code)]
		if at += len(code); strings.Trim(l.code, " \t\x01") == "" {
			continue
		}
		if strings.HasPrefix(l.code, "#[cfg(test)]") {
			break
		}
		outer = slices.DeleteFunc(outer, func(o string) bool { return indent(o) >= indent(l.code) })
		if _, isChanged := slices.BinarySearch(numbers, number); isChanged && len(l.code) <= maxLineLength && !p.untouchable.MatchString(l.code) {
			l.outer, l.block = slices.Clone(outer), file+strings.Join(outer, "")
			l.words = p.word.FindAllString(strings.Join(outer, " ")+" "+l.text, -1)
			l.isInOpenLoop = slices.ContainsFunc(outer, p.openLoop.MatchString)
			all = append(all, l.mutations()...)
		}
		outer, previous = append(outer, l.code), l.code
	}
	return all
}

func indent(code string) int { return len(code) - len(strings.TrimLeft(code, " \t")) }

func (l *line) mutations() []mutation {
	p := patterns()
	if l.lang == golang && len(l.outer) > 0 && (strings.HasPrefix(l.outer[0], "import") || strings.HasPrefix(l.outer[0], "type")) {
		return nil
	}
	all := slices.Concat(l.numbers(), l.strings())
	isLoop := p.loop.MatchString(l.code)
	if !isLoop { // whose flipped condition may never end
		all = slices.Concat(l.negation(), all, l.swaps(), l.results(), l.dropped())
	}
	for i := range all {
		if all[i].kind < alone && (isLoop || l.isInOpenLoop || p.fragile.MatchString(l.code)) {
			all[i].kind = alone
		}
	}
	return all
}

func (l *line) replace(start, end int, with string, k kind) mutation {
	return mutation{l, start, end, with, k}
}

// shown is the line as the mutation leaves it.
func (m mutation) shown() string {
	return strings.TrimSpace(m.line.text[:m.start] + m.with + m.line.text[m.end:])
}

// apply makes mutations, which are in order and on different lines of one file.
func apply(text string, mutations []mutation) string {
	var out strings.Builder
	done := 0
	for _, m := range mutations {
		out.WriteString(text[done:m.line.at+m.start] + m.with)
		done = m.line.at + m.end
	}
	return out.String() + text[done:]
}
