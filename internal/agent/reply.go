package agent

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// File is a file delivered in a reply. Path is not yet known to be safe.
type File struct{ Path, Content string }

const (
	closingTag = "</murmur8-file>"
	maxFiles   = 1000 // in one reply
)

var openingPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^<murmur8-file\s+path\s*=\s*(?:"([^"]*)"|'([^']*)')\s*>$`)
})

// SplitReply separates the files in a reply, each between the lines
// <murmur8-file path="..."> and </murmur8-file>, from the prose around them.
// Of several blocks for one path, edits add up, and otherwise the last wins.
func SplitReply(text string) (files []File, prose string, err error) {
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(text, "\ufeff")))
	var outside []string
	for i := 0; i < len(lines); i++ {
		name, ok := openingTag(lines[i])
		if line := strings.TrimSpace(lines[i]); !ok && (line == closingTag || strings.HasPrefix(line, "<murmur8-file ")) {
			return nil, "", fmt.Errorf(`%.80q is part of no block: put <murmur8-file path="..."> and %s each on a line of its own`, line, closingTag)
		} else if !ok {
			outside = append(outside, strings.TrimRight(lines[i], "\r\n"))
			continue
		}
		if name == "" {
			return nil, "", errors.New("a <murmur8-file> block has an empty path")
		}
		length := blockLength(lines[i+1:])
		if length < 0 {
			return nil, "", fmt.Errorf("the block for %s is not closed: end it with %s on a line of its own", name, closingTag)
		}
		if len(files) == maxFiles {
			return nil, "", fmt.Errorf("the reply is over the limit of %d files: deliver only those that the feature needs", maxFiles)
		}
		name = path.Clean(name)
		if files, err = withFile(files, File{name, blockContent(name, lines[i], lines[i+1:i+1+length])}); err != nil {
			return nil, "", err
		}
		i += length + 1
	}
	return files, strings.TrimSpace(strings.Join(withoutEmptyFences(outside), "\n")), nil
}

func openingTag(line string) (name string, ok bool) {
	match := openingPattern().FindStringSubmatch(strings.TrimSpace(line))
	if match == nil {
		return "", false
	}
	return strings.TrimSpace(match[1] + match[2]), true
}

// blockLength counts the lines before the tag that closes an open block, or is -1.
func blockLength(lines []string) int {
	depth := 1
	for i, line := range lines {
		if _, ok := openingTag(line); ok {
			depth++
		} else if strings.TrimSpace(line) == closingTag {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// blockContent removes what belongs to the reply and not to the file: an
// indent or line ending shared with the opening tag, and a fence around code.
func blockContent(name, tag string, lines []string) string {
	indent := tag[:strings.IndexByte(tag, '<')]
	if !slices.ContainsFunc(lines, func(line string) bool { return !blank(line) && !strings.HasPrefix(line, indent) }) {
		for i, line := range lines {
			lines[i] = strings.TrimPrefix(line, indent)
		}
	}
	content := strings.Join(unfenced(lines, slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name)))), "")
	if strings.HasSuffix(tag, "\r\n") {
		return strings.ReplaceAll(content, "\r\n", "\n")
	}
	return content
}

// unfenced takes off a fence around all the lines. Markdown may have one of its own, so there it must be labelled as Markdown.
func unfenced(lines []string, isMarkdown bool) []string {
	first, last := 0, len(lines)-1
	for first < last && blank(lines[first]) {
		first++
	}
	for first < last && blank(lines[last]) {
		last--
	}
	if first < last && closesFence(lines[first], lines[last]) &&
		(!isMarkdown || slices.Contains([]string{"md", "markdown"}, strings.ToLower(strings.Trim(lines[first], "` \t\r\n")))) {
		return lines[first+1 : last]
	}
	return lines
}

// withoutEmptyFences drops the code fences that held nothing but blocks.
func withoutEmptyFences(lines []string) (kept []string) {
	open := -1
	for _, line := range lines {
		kept = append(kept, line)
		switch last := len(kept) - 1; {
		case open < 0 && fence(line) != "":
			open = last
		case open >= 0 && closesFence(kept[open], line):
			if blank(strings.Join(kept[open+1:last], "")) {
				kept = kept[:open]
			}
			open = -1
		}
	}
	return kept
}

// fence returns the backticks with which a line opens a code fence, or "".
func fence(line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") {
		return ""
	}
	return line[:len(line)-len(strings.TrimLeft(line, "`"))]
}

func closesFence(opening, line string) bool {
	return fence(opening) != "" && strings.TrimSpace(line) == fence(opening)
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }
