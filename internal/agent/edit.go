package agent

import (
	"fmt"
	"slices"
	"strings"
)

// The lines that divide a block into edits.
const (
	oldTag = "<murmur8-old>"
	newTag = "<murmur8-new>"
)

// IsEdit reports whether the block holds edits, not the file's content.
func (f File) IsEdit() bool {
	first, _, _ := strings.Cut(strings.TrimSpace(f.Content), "\n")
	return strings.TrimSpace(first) == oldTag
}

// ApplyTo makes the block's edits in turn. Each must fit in exactly one place.
func (f File) ApplyTo(text string) (string, error) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var edits [][]string // each is its old text, then its new
	isOpen := false
	for line := range strings.Lines(f.Content) {
		switch last := len(edits) - 1; strings.TrimSpace(line) {
		case oldTag:
			edits, isOpen = append(edits, []string{""}), true
		case newTag:
			edits[last], isOpen = append(edits[last], ""), true
		case "</murmur8-old>", "</murmur8-new>": // models like to close what they open
			isOpen = false
		default:
			if isOpen {
				edits[last][len(edits[last])-1] += line
			}
		}
	}
	text = "\n" + text // so that each line follows a line break
	for i, edit := range edits {
		if len(edit) != 2 || blank(edit[0]) {
			return "", fmt.Errorf("edit %d needs old lines, then one %s line", i+1, newTag)
		}
		old := "\n" + edit[0]
		at := strings.Index(text, old)
		if at < 0 {
			return "", fmt.Errorf("the old lines of edit %d, from %.60q, are not in the file. Copy whole lines exactly", i+1, strings.TrimSpace(old))
		} else if at != strings.LastIndex(text, old) {
			return "", fmt.Errorf("the old lines of edit %d, from %.60q, stand more than once in the file. Take in more lines", i+1, strings.TrimSpace(old))
		}
		text = text[:at+1] + edit[1] + text[at+len(old):]
	}
	return text[1:], nil
}

// withFile adds a block to those of a reply, so that each path stands once.
func withFile(files []File, f File) (_ []File, err error) {
	i := slices.IndexFunc(files, func(earlier File) bool { return earlier.Path == f.Path })
	switch {
	case i < 0:
		return append(files, f), nil
	case f.IsEdit() && files[i].IsEdit():
		f.Content = files[i].Content + f.Content
	case f.IsEdit():
		if f.Content, err = f.ApplyTo(files[i].Content); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return append(slices.Delete(files, i, i+1), f), nil
}
