package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"

	"murmur8/internal/plain"
)

const (
	readableWidth = 100
	tabSpaces     = "    "
)

// Markdown prints a document: laid out for a terminal, and as it was written anywhere else.
func Markdown(out io.Writer, text string) {
	text = strings.TrimRight(plain.Clean(strings.TrimPrefix(text, "\uFEFF")), "\n")
	if IsTerminal(out) {
		width, _ := sizeOf(out)
		text = renderMarkdown(text, painterFor(out), width-1)
	}
	fmt.Fprintln(out, text)
}

// A page lays out parsed Markdown. Its methods return lines with no newline after the last.
type page struct {
	painter
	source []byte
}

func renderMarkdown(text string, p painter, width int) string {
	source := []byte(text + "\n")
	return page{p, source}.blocks(parseMarkdown(source), width, "\n\n")
}

func (p page) blocks(parent ast.Node, width int, gap string) string {
	var blocks []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		blocks = append(blocks, p.block(n, max(width, 2)))
	}
	return strings.Join(blocks, gap)
}

func (p page) block(n ast.Node, width int) string {
	prose := min(width, readableWidth)
	switch n := n.(type) {
	case *ast.Heading:
		if !p.painter {
			return wrap(strings.Repeat("#", n.Level)+" "+p.inline(n, normal), prose)
		}
		return wrap(p.inline(n, heading), prose)
	case *ast.ThematicBreak:
		return p.paint(faint, strings.Repeat("─", prose))
	case *ast.Blockquote:
		bar := p.paint(faint, "│") + " "
		return hang(bar, bar, p.blocks(n, width-2, "\n\n"))
	case *ast.List:
		return p.list(n, width)
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return hang("  ", "  ", ansi.Hardwrap(p.code(n), width-2, true))
	case *tables.Table:
		return p.table(n, width)
	}
	return wrap(p.inline(n, normal), prose)
}

func (p page) list(list *ast.List, width int) string {
	gap := "\n\n"
	if list.IsTight {
		gap = "\n"
	}
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		mark := "• "
		if list.IsOrdered() {
			mark = fmt.Sprintf("%d%c ", list.Start+len(items), list.Marker)
		}
		indent := ansi.StringWidth(mark)
		items = append(items, hang(mark, pad("", indent), p.blocks(item, width-indent, gap)))
	}
	return strings.Join(items, gap)
}

func (p page) code(n ast.Node) string {
	code := strings.ReplaceAll(string(n.Lines().Value(p.source)), "\t", tabSpaces)
	if fence, ok := n.(*ast.FencedCodeBlock); ok && fence.Info != nil {
		if label := plain.OneLine(string(fence.Info.Value(p.source))); strings.EqualFold(label, "diff") {
			code = p.diff(code)
		} else {
			code = p.paint(faint, label) + "\n" + code
		}
	}
	return strings.TrimSuffix(code, "\n")
}

func (p page) table(table *tables.Table, width int) string {
	const gap = "  "
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	for row, s := table.FirstChild(), bold; row != nil; row, s = row.NextSibling(), normal {
		var cells []string
		for c := row.FirstChild(); c != nil; c = c.NextSibling() {
			text := p.inline(c, s)
			widths[len(cells)] = max(widths[len(cells)], min(ansi.StringWidth(text), width))
			cells = append(cells, text)
		}
		rows = append(rows, cells)
	}
	excess := len(gap)*(len(widths)-1) - width
	for _, w := range widths {
		excess += w
	}
	for ; excess > 0 && slices.Max(widths) > 2; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	var rule, lines []string
	for _, w := range widths {
		rule = append(rule, p.paint(faint, strings.Repeat("─", w)))
	}
	for _, row := range slices.Insert(rows, 1, rule) {
		first, column := len(lines), 0
		for i, text := range row {
			for n, part := range strings.Split(wrap(text, widths[i]), "\n") {
				if first+n == len(lines) {
					lines = append(lines, "")
				}
				lines[first+n] = pad(lines[first+n], column) + part
			}
			column += widths[i] + len(gap)
		}
	}
	return strings.Join(lines, "\n")
}

func (p page) inline(parent ast.Node, s style) string {
	var all, plain strings.Builder
	flush := func() {
		all.WriteString(p.paint(s, strings.ReplaceAll(plain.String(), "\t", tabSpaces)))
		plain.Reset()
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			plain.Write(n.Value(p.source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				plain.WriteString("\n")
			}
		case *ast.Emphasis:
			flush()
			all.WriteString(p.inline(n, s.and([]style{italic, bold}[n.Level-1])))
		case *ast.CodeSpan:
			flush()
			if code := p.inline(n, s.and(cyan)); p.painter {
				all.WriteString(code)
			} else {
				all.WriteString("`" + code + "`")
			}
		}
	}
	flush()
	return all.String()
}

// wrap breaks text between words. Each line opens and closes its own style, so that others can stand beside it.
func wrap(text string, width int) string {
	lines := strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
	open := ""
	for i, line := range lines {
		line, open = open+line, ""
		if at := strings.LastIndexByte(line, ansi.ESC); at >= 0 && !strings.HasPrefix(line[at:], ansi.ResetStyle) {
			open = line[at : at+strings.IndexByte(line[at:], 'm')+1]
			line += ansi.ResetStyle
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// hang puts first before the first line of text, and rest before each other.
func hang(first, rest, text string) string {
	return first + strings.ReplaceAll(text, "\n", "\n"+rest)
}
