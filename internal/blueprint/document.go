package blueprint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

type blockKind int

const (
	prose   blockKind = iota // one line of a paragraph
	heading                  // level is 1 to 6
	item                     // the first line of a list item; level is 1 for the outermost list
	row                      // a table row below the header
	code                     // a whole fenced block, which has no text
)

// A block is one line of a document and the part that Markdown gives it.
type block struct {
	kind   blockKind
	level  int
	raw    string   // as written, without its heading or list marker
	text   string   // without inline markup
	cells  []string // as written
	header []string // the table's column names, as slugs
	group  ast.Node // the list or table that holds it
}

// A document is Markdown flattened into blocks, and what is wrong with it.
type document struct {
	blocks   []block
	problems []error
}

var (
	// Directly under a line of text, --- would turn that line into a heading.
	thematicBreak = pattern(`(?m)^---[ \t]*$`)
	inlineMarkup  = pattern("`+([^`]*)`+" + `|\*\*|\[([^\[\]]+)\]\([^()]*\)|\\([[:punct:]])|\B\*([^*\s][^*]*)\*|\b__?([^_]+)__?\b`)
	unfilled      = pattern(`^<[^<>]*>$`) // a template's hint is not content
	boldLead      = pattern(`^(?:\*\*(.+?)\*\*|__(.+?)__)(.*)`)
)

// parse reads block structure only: inline parsing would take the underscores
// of a path such as pkg/__init__.py for emphasis.
func parse(markdown string) *document {
	markdown = frontMatter().ReplaceAllString(Text([]byte(markdown)), "")
	markdown = strings.NewReplacer("\u00a0", " ", "\u2011", "-", "\u200b", "").Replace(markdown)
	source := []byte(thematicBreak().ReplaceAllString(markdown, ""))
	blockParsers := parser.DefaultBlockParsers()
	for i, p := range blockParsers {
		if p.Value == parser.NewHTMLBlockParser() {
			blockParsers[i].Value = commentParser{parser.NewHTMLBlockParser()}
		}
	}
	root := parser.NewParser(
		parser.WithBlockParsers(blockParsers...),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 0)),
	).Parse(text.NewReader(source))
	d := &document{}
	d.addChildren(root, source, 0)
	return d
}

// commentParser takes only comments as HTML. Otherwise a line such as
// <details> or <your name> would swallow the headings that follow it.
type commentParser struct{ parser.BlockParser }

func (p commentParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); !strings.HasPrefix(strings.TrimSpace(string(line)), "<!--") {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

func (d *document) addChildren(parent ast.Node, source []byte, depth int) {
	for node := parent.FirstChild(); node != nil && node.Type() == ast.TypeBlock; node = node.NextSibling() {
		content := string(node.Lines().Value(source))
		switch node := node.(type) {
		case *ast.Heading:
			d.add(block{kind: heading, level: node.Level, raw: content})
		case *ast.List:
			d.addChildren(node, source, depth+1)
		case *tables.Table:
			d.addTable(node, source)
		case *ast.FencedCodeBlock:
			d.blocks = append(d.blocks, block{kind: code, raw: content})
			if n := node.Lines().Len(); n > 0 && node.Lines().At(n-1).Stop == len(source) {
				d.problemf("a code fence is never closed, which hides the rest of the document: end it with a line of ```")
			}
		case *ast.HTMLBlock:
			if !node.HasClosure() && !strings.Contains(content, "-->") {
				d.problemf("a comment is never closed, which hides the rest of the document: end it with -->")
			}
		default:
			for i, line := range node.Lines().Sliced(0, node.Lines().Len()) {
				b := block{level: depth, raw: string(line.Value(source))}
				if i == 0 && parent.Kind() == ast.KindListItem && node.PreviousSibling() == nil {
					b.kind, b.group = item, parent.Parent()
				}
				d.add(b)
			}
			d.addChildren(node, source, depth)
		}
	}
}

func (d *document) addTable(table *tables.Table, source []byte) {
	var header []string
	for line := table.FirstChild(); line != nil; line = line.NextSibling() {
		var cells []string
		for cell := line.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, string(cell.Lines().Value(source)))
		}
		if line.Kind() == tables.KindTableRow {
			d.add(block{kind: row, raw: strings.Join(cells, " | "), cells: cells, header: header, group: table})
			continue
		}
		for _, cell := range cells {
			header = append(header, slugOf(cell))
		}
	}
}

func (d *document) add(b block) {
	b.raw = strings.TrimSpace(b.raw)
	// A blank line ends a table in Markdown, but the writer meant it to go on.
	if n := len(d.blocks); n > 0 && d.blocks[n-1].kind == row && b.kind == prose && strings.HasPrefix(b.raw, "|") {
		raw := strings.TrimSpace(strings.Trim(b.raw, "|"))
		b = d.blocks[n-1]
		b.raw, b.cells = raw, strings.Split(raw, "|")
	}
	if b.text = plain(b.raw); strings.ContainsFunc(b.text, isAlnum) && !unfilled().MatchString(b.raw) {
		d.blocks = append(d.blocks, b)
	}
}

// plain strips inline markup and surplus space.
func plain(raw string) string {
	if strings.ContainsAny(raw, "`*[\\_") { // the pattern is slow, and most text has none
		raw = inlineMarkup().ReplaceAllString(raw, "$1$2$3$4$5")
	}
	return strings.Join(strings.Fields(raw), " ")
}

// label splits a block that starts in bold into that part and the rest.
func (b block) label() (label, rest string) {
	m := boldLead().FindStringSubmatch(b.raw)
	if m == nil {
		return "", b.text
	}
	return plain(cmp.Or(m[1], m[2])), strings.TrimLeft(plain(m[3]), ": ")
}

// column returns the index of the first of these columns that a row has, or -1.
func (b block) column(names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(b.header, func(h string) bool { return hasWords(h, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

// cell returns a row's cell as written, or "" if it has no such column.
func (b block) cell(column int) string {
	if column < 0 || column >= len(b.cells) {
		return ""
	}
	return strings.TrimSpace(b.cells[column])
}

func (d *document) problemf(format string, args ...any) {
	d.problems = append(d.problems, fmt.Errorf(format, args...))
}

// err lists every problem, one a line.
func (d *document) err() error { return errors.Join(d.problems...) }
