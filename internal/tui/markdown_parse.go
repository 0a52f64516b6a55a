package tui

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// parseMarkdown knows only the syntax that hides nothing, since a person approves what they are shown.
// HTML, comments, links and their definitions stay plain text.
func parseMarkdown(source []byte) ast.Node {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser()
	})
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 0), util.Prioritized(starEmphasis{}, 1)),
		parser.WithParagraphTransformers(util.Prioritized(evenTables{}, 0)),
	).Parse(text.NewReader(source))
}

// starEmphasis leaves __init__, 2*3*4 and src/**/*.go as they are.
type starEmphasis struct{}

func (starEmphasis) Trigger() []byte { return []byte{'*'} }

func (starEmphasis) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	before, after := block.PrecendingCharacter(), ' ' //nolint:misspell // goldmark's spelling
	if rest := bytes.TrimLeft(line, "*"); len(rest) > 0 {
		after = rune(rest[0])
	}
	inWord := func(r rune) bool { return r <= unicode.MaxASCII && util.IsAlphaNumeric(byte(r)) }
	if before == '*' || before == '/' || after == '/' || inWord(before) && inWord(after) {
		return nil
	}
	return parser.NewEmphasisParser().Parse(parent, block, pc)
}

// evenTables leaves a table as text if a row has more cells than the header, since they would be dropped.
type evenTables struct{}

func (evenTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	header := 0
	for _, segment := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		row := bytes.TrimSpace(segment.Value(reader.Source()))
		row = bytes.TrimSuffix(bytes.TrimPrefix(bytes.ReplaceAll(row, []byte(`\|`), []byte("_")), []byte("|")), []byte("|"))
		cells := 1 + bytes.Count(row, []byte("|"))
		switch {
		case header == 0 && len(bytes.Trim(row, "-:| \t")) == 0:
			header = cells
		case header > 0 && cells > header:
			return
		}
	}
	extension.NewTableParagraphTransformer().Transform(paragraph, reader, pc)
}
