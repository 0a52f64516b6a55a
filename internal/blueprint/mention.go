package blueprint

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MentionsID reports whether a test's name or source carries a test id, in
// whatever punctuation and case its language allows: T-1.1 is in TestT1_1NoFee
// and test_t1_1_x, but not in T-1.10, T-1.1.2 or UT-1.1.
func MentionsID(text, id string) bool {
	if id == "" {
		return false
	}
	for i := range len(text) {
		if lower(text[i]) != lower(id[0]) || !startsWord(text, i) {
			continue
		}
		if rest, ok := cutID(text[i:], id); ok && endsID(rest) {
			return true
		}
	}
	return false
}

func startsWord(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	return !isAlnum(before) || unicode.IsUpper(rune(text[i])) && !unicode.IsUpper(before)
}

// cutID removes id from the start of text. Punctuation may differ or be left
// out, except between two numbers, which would run together.
func cutID(text, id string) (rest string, ok bool) {
	for i := range len(id) {
		if isJoiner(id[i]) {
			continue
		}
		parted := i > 0 && isJoiner(id[i-1])
		numbers := parted && i > 1 && isDigit(id[i-2]) && isDigit(id[i])
		mayPart := parted || i > 0 && isDigit(id[i-1]) != isDigit(id[i])
		switch {
		case mayPart && text != "" && (isJoiner(text[0]) || text[0] == ' ' && !numbers):
			text = text[1:]
		case numbers:
			return "", false
		}
		if text == "" || lower(text[0]) != lower(id[i]) {
			return "", false
		}
		text = text[1:]
	}
	return text, true
}

// endsID reports whether rest starts something other than more of an id.
func endsID(rest string) bool {
	if rest == "" {
		return true
	}
	if isDigit(rest[0]) || 'a' <= rest[0] && rest[0] <= 'z' {
		return false
	}
	if len(rest) < 2 || !isJoiner(rest[0]) || !isDigit(rest[1]) {
		return true
	}
	// A number follows. It starts the description in _3Days and _3_days, but not in .2 or a final _2.
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest[1:], "0123456789_-"))
	return rest[0] != '.' && unicode.IsLetter(next)
}

func isJoiner(c byte) bool { return c == '-' || c == '_' || c == '.' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func lower(c byte) rune { return unicode.ToLower(rune(c)) }
