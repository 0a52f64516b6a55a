package testrun

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// AltersInlineTests reports whether a new version of Rust source has lost or changed
// an item that exists only for tests. New tests, comments and layout do not count.
func AltersInlineTests(before, after []byte) bool {
	old := rustTokens(cleanText(before))
	kept := inlineTests(withoutNewTests(rustTokens(cleanText(after)), old))
	return slices.ContainsFunc(inlineTests(old), func(item string) bool { return !slices.Contains(kept, item) })
}

// withoutNewTests drops the test functions whose names are new, and so shadow nothing that old tests call.
func withoutNewTests(tokens, old []string) (rest []string) {
	for i := 0; i < len(tokens); i++ {
		if slices.Equal(tokens[i:min(len(tokens), i+4)], []string{"#", "[", "test", "]"}) {
			item := tokens[i : i+groupEnd(tokens[i:], "; }")]
			if at := slices.Index(item, "fn") + 1; at > 0 && at < len(item) && !slices.Contains(old, item[at]) {
				i += len(item) - 1
				continue
			}
		}
		rest = append(rest, tokens[i])
	}
	return rest
}

func inlineTests(tokens []string) []string {
	forTests := regexp.MustCompile(`^# (! )?\[ (cfg \( (test|all \( ([^()]* , )?test( , .*)? \)) \)|(\w+ : : )*test( \(.*)?) \]$`)
	var items []string
	for i := 0; i < len(tokens); i++ {
		if tokens[i] != "#" {
			continue
		}
		end := i + groupEnd(tokens[i:min(len(tokens), i+100)], "]")
		m := forTests.FindStringSubmatch(strings.Join(tokens[i:end], " "))
		switch {
		case m == nil:
			continue
		case m[1] != "": // it marks the module that it is in
			end += groupEnd(tokens[end:], "")
		case slices.ContainsFunc(tokens[end:end+groupEnd(tokens[end:], ", ; }")], func(token string) bool {
			return oneOf(token, "fn mod impl struct enum trait type const static let")
		}):
			end += groupEnd(tokens[end:], "; }")
		default: // a field, an argument or an import
			end += groupEnd(tokens[end:], ", ; }")
		}
		items, i = append(items, strings.TrimSuffix(strings.Join(tokens[i:end], " "), " ,")), end-1
	}
	return items
}

// groupEnd counts the tokens up to the first of the enders outside any brackets,
// or up to the end of the enclosing brackets.
func groupEnd(tokens []string, enders string) int {
	depth := 0
	for i, token := range tokens {
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			if depth--; depth < 0 {
				return i
			}
		}
		if depth == 0 && oneOf(token, enders) {
			return i + 1
		}
	}
	return len(tokens)
}

func rustTokens(source string) []string {
	var tokens []string
	for source != "" {
		token := source[:min(len(source), rustTokenLength(source))]
		source = source[len(token):]
		if strings.TrimSpace(token) == "" || strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*") {
			continue
		}
		if last := len(tokens) - 1; last >= 0 && tokens[last] == "," && oneOf(token, ") ] }") {
			tokens = tokens[:last]
		}
		tokens = append(tokens, token)
	}
	return tokens
}

// rustTokenLength may reach past the end of source that is cut off.
func rustTokenLength(source string) int {
	through := func(from int, end string) int {
		body, _, _ := strings.Cut(source[min(from, len(source)):], end)
		return from + len(body) + len(end)
	}
	word := len(source) - len(strings.TrimLeft(source, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
	switch {
	case word > 0:
		if name := source[:word]; name == "r" || name == "br" || name == "cr" {
			if rest := strings.TrimLeft(source[word:], "#"); strings.HasPrefix(rest, `"`) {
				quote := len(source) - len(rest)
				return through(quote+1, `"`+source[word:quote])
			}
		}
		return word
	case strings.HasPrefix(source, "//"):
		return through(2, "\n")
	case strings.HasPrefix(source, "/*"):
		return blockCommentLength(source)
	case source[0] == '"':
		i := 1
		for ; i < len(source) && source[i] != '"'; i++ {
			if source[i] == '\\' {
				i++
			}
		}
		return i + 1
	case strings.HasPrefix(source, `'\`):
		return through(3, "'")
	case source[0] == '\'': // a character, or else a lifetime
		if _, size := utf8.DecodeRuneInString(source[1:]); strings.HasPrefix(source[1+size:], "'") {
			return size + 2
		}
	}
	return 1
}

func blockCommentLength(source string) int {
	i := 2
	for depth := 1; depth > 0 && i < len(source); i++ {
		if strings.HasPrefix(source[i:], "/*") {
			depth, i = depth+1, i+1
		} else if strings.HasPrefix(source[i:], "*/") {
			depth, i = depth-1, i+1
		}
	}
	return i
}
