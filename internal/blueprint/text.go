package blueprint

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\uFEFF"

// pattern compiles a regular expression on first use, to keep start-up quick.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	// Front matter starts with a key, which tells it from a body that starts with a rule.
	frontMatter = pattern(`\A\x{FEFF}?\s*---[ \t]*\r?\n((?:[ \t]*\r?\n|#.*\n)*?(?:["']?[\w-]+["']?[ \t]*:.*\n(?:.*\n)*?)??)---[ \t]*(?:\r?\n|\z)`)
	featureKey  = pattern(`(?m)^["']?featureId["']?[ \t]*:[ \t]*["']?([^\s"'#]*)[^\r\n]*`)
	headingMark = pattern(`^\s*#+\s*(?:\d+(?:\.\d+)*[.):]?\s+)?`)
	placeholder = pattern(`<[^<>]*>|\b(?:TBD|TODO)\b.*`)
)

// Text decodes a file as text with LF line ends and no byte-order mark.
func Text(data []byte) string {
	// The decoders replace what they cannot read and do not fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
}

// FeatureID returns the featureId in a spec's front matter, if there is one.
func FeatureID(text string) string {
	if front := frontMatter().FindStringSubmatch(text); front != nil {
		if key := featureKey().FindStringSubmatch(front[1]); key != nil {
			return key[1]
		}
	}
	return ""
}

// WithFeatureID sets the featureId in a spec's front matter, adding a block if
// there is none. Every other byte stays as it is.
func WithFeatureID(content []byte, id string) []byte {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		utf16 := unicode.UTF16(order, unicode.IgnoreBOM)
		if text, _ := utf16.NewDecoder().String(string(content)); strings.HasPrefix(text, bom) {
			content, _ = utf16.NewEncoder().Bytes([]byte(withFeatureID(text, id)))
			return content
		}
	}
	return []byte(withFeatureID(string(content), id))
}

func withFeatureID(text, id string) string {
	eol := "\n"
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		eol = "\r\n"
	}
	entry := "featureId: " + id
	front := frontMatter().FindStringSubmatchIndex(text)
	if front == nil {
		body := strings.TrimPrefix(text, bom)
		return text[:len(text)-len(body)] + "---" + eol + entry + eol + "---" + eol + body
	}
	start, end := front[2], front[3]
	if key := featureKey().FindStringIndex(text[start:end]); key != nil {
		return text[:start+key[0]] + entry + text[start+key[1]:]
	}
	return text[:end] + entry + eol + text[end:]
}

// DroppedLines returns the lines that the user wrote in before and that after
// has lost. Layout, placeholders and the template's own lines do not count.
func DroppedLines(before, after, template string) []string {
	var allowed, dropped []string
	for line := range strings.Lines(Text([]byte(after)) + "\n" + Text([]byte(template))) {
		allowed = append(allowed, essence(line))
	}
	for line := range strings.Lines(Text([]byte(before))) {
		fixed := placeholder().Split(line, -1)
		words := strings.TrimLeft(strings.Join(fixed, ""), " \t0123456789")
		if len(fixed) == 1 {
			words = line
		}
		if !strings.ContainsFunc(words, isAlnum) || featureKey().MatchString(line) || slices.Contains(allowed, essence(line)) {
			continue
		}
		// Anything may fill a placeholder, but the words around it stay.
		const gap = "\x00"
		filled := strings.ReplaceAll(regexp.QuoteMeta(essence(strings.Join(fixed, gap))), gap, ".*")
		if !slices.ContainsFunc(allowed, regexp.MustCompile("^"+filled+"$").MatchString) {
			dropped = append(dropped, strings.TrimSpace(line))
		}
	}
	return dropped
}

// essence is a line without its spaces and, for a heading, its level, number and case.
func essence(line string) string {
	line = strings.TrimSpace(line)
	if mark := headingMark().FindString(line); mark != "" {
		line = "#" + strings.ToLower(line[len(mark):])
	}
	return strings.Join(strings.Fields(line), "")
}
