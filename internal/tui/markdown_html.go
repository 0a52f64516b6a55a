package tui

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var htmlRenderer = sync.OnceValue(func() renderer.Renderer {
	return renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(html.NewRenderer(html.WithHardWraps()), 1),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)), 0),
	))
})

// MarkdownHTML is Markdown for a page. As in a terminal, HTML, links and images stay text. Every heading gets one level.
func MarkdownHTML(text string, headingLevel int) string {
	source := []byte(text)
	document := parseMarkdown(source)
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // this walker does not fail
		if heading, ok := node.(*ast.Heading); ok {
			heading.Level = headingLevel
		}
		return ast.WalkContinue, nil
	})
	var page strings.Builder
	_ = htmlRenderer().Render(&page, source, document) // nor does a Builder
	return page.String()
}
