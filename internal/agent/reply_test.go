package agent

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func block(path, content string) string {
	return `<murmur8-file path="` + path + "\">\n" + content + "</murmur8-file>\n"
}

func TestSplitReply(t *testing.T) {
	t.Parallel()
	const fenced = "```go\nx\n```\n"
	for name, c := range map[string]struct {
		text  string
		files []File
		prose string
	}{
		"prose around":        {"a\n" + block("f", "x\n") + "b", []File{{"f", "x\n"}}, "a\nb"},
		"empty file":          {block("f", ""), []File{{"f", ""}}, ""},
		"byte-order mark":     {"\ufeff" + block("f", "x\n"), []File{{"f", "x\n"}}, ""},
		"a CRLF file":         {block("f.bat", "x\r\n"), []File{{"f.bat", "x\r\n"}}, ""},
		"indented tags":       {"  <murmur8-file path='a b' >\nx\n  y\n\t</murmur8-file> ", []File{{"a b", "x\n  y\n"}}, ""},
		"indented block":      {"  <murmur8-file path='f'>\n  x\n\n    y\n  </murmur8-file>", []File{{"f", "x\n\n  y\n"}}, ""},
		"fenced code":         {block("f.go", "\n"+fenced+"\n"), []File{{"f.go", "x\n"}}, ""},
		"fenced Markdown":     {block("f.MD", fenced), []File{{"f.MD", fenced}}, ""},
		"Markdown in a fence": {block("f.md", "```markdown\n"+fenced+"```\n"), []File{{"f.md", fenced}}, ""},
		"fence inside code":   {block("f.go", "a\n"+fenced), []File{{"f.go", "a\n" + fenced}}, ""},
		"fence around two":    {"```xml\n" + block("a", "") + "\n" + block("b", "") + "```", []File{{"a", ""}, {"b", ""}}, ""},
		"fences in prose":     {fenced + block("f", "") + fenced, []File{{"f", ""}}, strings.TrimSpace(fenced + fenced)},
		"nested":              {block("f", block("g", "x\n")), []File{{"f", block("g", "x\n")}}, ""},
		"last wins":           {block("f", "1\n") + block("./f", "2\n"), []File{{"f", "2\n"}}, ""},
		"tag in a sentence":   {`use <murmur8-file path="f"> here`, nil, `use <murmur8-file path="f"> here`},
		"unsafe path passed":  {block("../f", ""), []File{{"../f", ""}}, ""},
	} {
		files, prose, err := SplitReply(c.text)
		if err != nil || !slices.Equal(files, c.files) || prose != c.prose {
			t.Errorf("%s: got %q, %q, %v; want %q, %q", name, files, prose, err, c.files, c.prose)
		}
	}
}

func TestSplitReplyErrors(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"<murmur8-file path=\"a.go\">\nx\n":                  "a.go is not closed",
		"<murmur8-file path=\"a.go\">\n" + block("b.go", ""): "a.go is not closed",
		block(" ", "x\n"): "empty path",
		"<murmur8-file path=a.go>\nx\n</murmur8-file>":           "part of no block",
		"Here: <murmur8-file path=\"a.go\">\nx\n</murmur8-file>": "part of no block",
	} {
		if _, _, err := SplitReply(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSplitReplyUndoesAnyDressing(t *testing.T) {
	t.Parallel()
	piece := rapid.OneOf(
		rapid.StringMatching(`[ \t]{0,2}[a-z<>/"'é世 ]{0,12}\n`),
		rapid.SampledFrom([]string{block("inner", "x\n"), "a\n```\nb\n```\nc\n", "say </murmur8-file>\n"}),
	)
	paths := rapid.SliceOfDistinct(rapid.StringMatching(`[a-z世]{1,3}(/[a-z]{1,3})?\.(go|md)`), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var want []File
		text, wantProse := "", ""
		for _, path := range paths.Draw(t, "paths") {
			content := strings.Join(rapid.SliceOf(piece).Draw(t, "content"), "")
			want = append(want, File{path, content})
			if strings.HasSuffix(path, ".go") && rapid.Bool().Draw(t, "fence the content") {
				content = "```go\n" + content + "```\n"
			}
			dressed := block(path, content)
			if rapid.Bool().Draw(t, "single quotes") {
				dressed = strings.Replace(dressed, `"`, "'", 2)
			}
			if rapid.Bool().Draw(t, "fence the block") {
				dressed = "````\n" + dressed + "````\n"
			}
			indent := rapid.SampledFrom([]string{"", "  ", "\t"}).Draw(t, "indent")
			for line := range strings.Lines(dressed) {
				text += indent + line
			}
			remark := rapid.StringMatching(`([a-z]{1,8}\n)?`).Draw(t, "remark")
			text, wantProse = text+remark, wantProse+remark
		}
		if rapid.Bool().Draw(t, "CRLF") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		files, prose, err := SplitReply(text)
		if err != nil || !slices.Equal(files, want) || prose != strings.TrimSpace(wantProse) {
			t.Fatalf("%q: got %q, %q, %v; want %q", text, files, prose, err, want)
		}
	})
}

func TestSplitReplyNeverDeliversPartOfAFile(t *testing.T) {
	t.Parallel()
	want := []File{{"a.md", "one\n" + block("inner", "x\n") + "two\n"}, {"b.go", "three\n"}}
	text := block(want[0].Path, want[0].Content) + block(want[1].Path, want[1].Content)
	for end := range text {
		if files, _, _ := SplitReply(text[:end]); !slices.Equal(files, want[:len(files)]) {
			t.Errorf("%q gave %q", text[:end], files)
		}
	}
}
