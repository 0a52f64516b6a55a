package agent

import (
	"strings"
	"testing"
)

func TestEdits(t *testing.T) {
	t.Parallel()
	const file = "one\n  two\nthree\n  two\nfour"
	for edits, want := range map[string]string{
		"OLD\none\nNEW\n1\n1.5\nOLD\nfour\nNEW\n":                       "1\n1.5\n  two\nthree\n  two\n",
		"\nOLD\nthree\n  two\n</murmur8-old>\nNEW\n3\n</murmur8-new>\n": "one\n  two\n3\nfour\n",
		"OLD\none\n</murmur8-old>\n\nNEW\n1\n</murmur8-new>\n\n":        "1\n  two\nthree\n  two\nfour\n",
		"OLD\n  two\nNEW\n2\n":                                          "more than once",
		"OLD\nwo\nNEW\n2\n":                                             "not in the file",
		"OLD\none\n":                                                    "needs old lines",
		"OLD\nNEW\nzero\n":                                              "needs old lines",
	} {
		block := File{Content: strings.NewReplacer("OLD", oldTag, "NEW", newTag).Replace(edits)}
		got, err := block.ApplyTo(file)
		if !block.IsEdit() || got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %q and %v, want %q", edits, got, err, want)
		}
	}
}

func TestBlocksForOneFileAddUp(t *testing.T) {
	t.Parallel()
	block := func(content string) string { return "<murmur8-file path=\"a\">\n" + content + "\n" + closingTag + "\n" }
	edit := func(old, next string) string { return block(oldTag + "\n" + old + "\n" + newTag + "\n" + next) }
	files, _, err := SplitReply(block("x\ny") + edit("x", "1") + edit("y", "2"))
	if err != nil || len(files) != 1 || files[0].Content != "1\n2\n" {
		t.Errorf("after a whole file: %q, %v", files, err)
	}
	files, _, _ = SplitReply(edit("x", "1") + edit("y", "2"))
	if got, err := files[0].ApplyTo("x\ny\n"); got != "1\n2\n" {
		t.Errorf("by themselves: %q, %v", got, err)
	}
}
