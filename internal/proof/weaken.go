package proof

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
)

var (
	// An import is matched whole, as its lines by themselves look like any list of expected values.
	imports = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*((from \S+ )?import \([^)]*\)|(import [\w, ]*|(pub )?use [\w:]+)\{[^}]*\}|(const|let|var) (\w+|\{[^}]*\}) = (require|await import)\(|` +
			`(import|use|require|require_relative) [^=:]|from \S+ import ).*`)
	})
	// An evasion stops the lines after it from running, from failing, or from reaching the real code.
	evasion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(if\b.*[:{)] *)?(return|continue|break|goto|next)\b($|[^=(:.,])|^(try|begin)\b *[:{]?$|^if \(?(false|False|0)\b|\brecover\(\)|\bsuppress\(|` +
			`^[\w.]+ *= *(\(.*=>|function\b|lambda\b|async\b|func\()|\b(mock|patch|spyOn|stub|monkeypatch)\b[.(]|^@.*(xfail|expectedFailure)|^#\[should_panic|^(/\*|"""|''')$`)
	})
	controlFlow = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(} *)?(if|else|elif|unless|for|while|switch|case|defer|with|try|except|catch)\b`)
	})
)

// Weakenings lists the lines by which a new version of a test file could check less than the
// old: those that it has lost, and evasions put ahead of lines that were there. Imports, new
// tests and new cases do not count. Nor does a skip, which the results show.
func Weakenings(before, after string) (lines []string) {
	for _, line := range missingFrom(withoutTrailingCommas(after+"\n"+rewrapped(before, after)), withoutTrailingCommas(imports().ReplaceAllString(before, ""))) {
		if !isComment(line) && strings.Trim(line, "}]);, ") != "" {
			lines = append(lines, "-"+line)
		}
	}
	outline := outlineOf(before, after)
	for i, line := range outline {
		isRedefined := strings.HasPrefix(line.text, "def test") && slices.ContainsFunc(outline[:i], func(earlier outlined) bool {
			return earlier.text == line.text && (earlier.isNew || line.isNew) && earlier.parent == line.parent
		})
		if isRedefined || line.isNew && evasion().MatchString(line.text) && outline.bearsOnOldLines(i) {
			lines = append(lines, "+"+line.text)
		}
	}
	return append(lines, slices.DeleteFunc(Tampering(before, after), func(finding string) bool { return !strings.HasPrefix(finding, "replaces") })...)
}

// rewrapped returns the old lines that were only broken or joined anew, or given more cases to run with.
func rewrapped(before, after string) (lines string) {
	token := regexp.MustCompile(`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?://|#).*|\w+|\S`)
	tighten := strings.NewReplacer(",\n)", ")", ",\n]", "]", ",\n}", "}")
	tight := func(text string) string { return tighten.Replace(strings.Join(token.FindAllString(text, -1), "\n")) }
	for _, edit := range udiff.Lines(before, after) {
		old, now := tight(before[edit.Start:edit.End]), tight(edit.New)
		cases, isList := strings.CutSuffix(old, "]\n)")
		if old == now || isList && strings.HasPrefix(old, tight("@pytest.mark.parametrize")) && strings.HasPrefix(now, cases+",") {
			lines += before[edit.Start:edit.End]
		}
	}
	return lines
}

func withoutTrailingCommas(text string) string { return strings.ReplaceAll(text, ",\n", "\n") }

// An outline is a file's lines, nested by indentation.
type outline []outlined

type outlined struct {
	text          string
	depth, parent int // parent is -1 at the top
	isNew         bool
}

func outlineOf(before, after string) (o outline) {
	var open []int
	add := func(text string, isNew bool) {
		for line := range strings.Lines(text) {
			l := outlined{text: strings.TrimSpace(line), depth: len(line) - len(strings.TrimLeft(line, " \t")), parent: -1, isNew: isNew}
			if l.text == "" {
				continue
			}
			for len(open) > 0 && o[open[len(open)-1]].depth >= l.depth {
				open = open[:len(open)-1]
			}
			if len(open) > 0 {
				l.parent = open[len(open)-1]
			}
			open, o = append(open, len(o)), append(o, l)
		}
	}
	at := 0
	for _, edit := range udiff.Lines(before, after) {
		add(before[at:edit.Start], false)
		// A line that was only indented anew, as under a try, is still an old one.
		for line := range strings.Lines(edit.New) {
			add(line, strings.TrimSpace(line) != "" && !strings.Contains(before[edit.Start:edit.End], strings.TrimSpace(line)))
		}
		at = edit.End
	}
	add(before[at:], false)
	return o
}

// bearsOnOldLines reports whether the new line at i is in no new function, and an old line follows in its block.
func (o outline) bearsOnOldLines(i int) bool {
	isMark := func(l outlined) bool { return strings.HasPrefix(l.text, "@") || strings.HasPrefix(l.text, "#[") }
	top := i
	for ; o[top].parent >= 0 && o[o[top].parent].isNew; top = o[top].parent {
		if !controlFlow().MatchString(o[o[top].parent].text) {
			return false
		}
	}
	if text := o[i].text; isMark(o[i]) || text == "/*" || text == `"""` || text == "'''" {
		next := slices.IndexFunc(o[i+1:], func(l outlined) bool { return !isMark(o[i]) || !isMark(l) && l.depth == o[i].depth && l.text != ")" })
		return next >= 0 && !o[i+1+next].isNew && (isMark(o[i]) || o[i+1].depth > 0)
	}
	for _, later := range o[i+1:] {
		if later.depth < o[top].depth {
			break
		}
		if !later.isNew && strings.Trim(later.text, "}]);,") != "" {
			return true
		}
	}
	return false
}
