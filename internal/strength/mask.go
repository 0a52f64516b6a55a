package strength

import (
	"path"
	"slices"
	"strings"
)

// A language is the little that mutation must know of a file's syntax.
type language int

const (
	braces language = iota // C and its heirs
	golang
	javascript
	python
	rust
	script // others whose comments start with #
)

func languageOf(file string) language {
	for lang, extensions := range map[language]string{
		golang: ".go", python: ".py .pyx", rust: ".rs", script: ".rb .sh .bash .zsh .pl .pm .r .ex .exs .jl .nim .ps1",
		javascript: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro",
	} {
		if slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(file))) {
			return lang
		}
	}
	return braces
}

// filler stands for each byte inside a string.
const filler = '\x01'

// mask returns a text of the same length and lines, in which comments are blank, and
// strings and regular expressions are filler between double quotes.
func mask(text string, lang language) string {
	code := []byte(text)
	fill := func(from, to int, with byte) {
		for i := from; i < to; i++ {
			if code[i] != '\n' {
				code[i] = with
			}
		}
	}
	usesHash := lang == python || lang == script
	for i := 0; i < len(text); {
		rest, length := text[i:], 1
		switch {
		case usesHash && rest[0] == '#', !usesHash && strings.HasPrefix(rest, "//"):
			length = through(rest, 1, "\n", false)
			fill(i, i+length, ' ')
		case !usesHash && strings.HasPrefix(rest, "/*"):
			length = through(rest, 2, "*/", false)
			fill(i, i+length, ' ')
		case rest[0] == '\r':
			code[i] = ' '
		default:
			if n, quote := literalAt(rest, code[:i], lang); n > 0 {
				length = n
				fill(i, i+n, filler)
				if quote == 1 {
					code[i], code[i+n-1] = '"', '"'
				}
			}
		}
		i += length
	}
	return string(code)
}

// literalAt measures the literal that starts a text, and its opening quote if its content is plain text.
func literalAt(text string, before []byte, lang language) (length, quote int) {
	mark := text[:1]
	switch {
	case strings.HasPrefix(text, `"""`) && lang != javascript && lang != golang, strings.HasPrefix(text, "'''") && lang == python:
		return through(text, 3, text[:3], true), 3
	case mark == "`":
		return through(text, 1, mark, lang != golang), 1
	case mark == `"` && lang == rust:
		return through(text, 1, mark, true), 1
	case mark == "'" && lang == rust && !strings.HasPrefix(text, `'\`) && !strings.HasPrefix(text[min(2, len(text)):], "'"):
		return 0, 0 // a lifetime
	case mark == "/" && (lang != javascript || !expectsValue(before)), mark != "/" && mark != `"` && mark != "'":
		return 0, 0
	}
	line, _, _ := strings.Cut(text, "\n")
	if length = through(line, 1, mark, true); length < 2 || line[length-1:length] != mark {
		return 0, 0 // an apostrophe in markup
	}
	if mark == "'" && (lang == golang || lang == rust || lang == braces && length <= 4) {
		return length, 0 // a character
	}
	return length, 1
}

// expectsValue tells a regular expression's slash from a division's.
func expectsValue(before []byte) bool {
	code := strings.TrimRight(string(before[max(0, len(before)-80):]), " \t\n")
	return code == "" || strings.HasSuffix(code, "return") || strings.HasSuffix(code, "=>") || strings.ContainsAny(code[len(code)-1:], "(,=:[!&|?{;")
}

// through is the length of text up to and with the first end after from, or all of it.
func through(text string, from int, end string, escapes bool) int {
	for i := from; i < len(text); i++ {
		if escapes && text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], end) {
			return i + len(end)
		}
	}
	return len(text)
}

// depth is how many more brackets open than close.
func depth(code string) (open int) {
	for _, c := range code {
		switch c {
		case '(', '[', '{':
			open++
		case ')', ']', '}':
			open--
		}
	}
	return open
}
