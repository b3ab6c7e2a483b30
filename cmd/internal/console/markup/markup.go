// Package markup turns what agents write into HTML that cannot act.
package markup

import (
	"bytes"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/draw"
)

// maxMarkdown is the longest text that is formatted. A longer one is shown as it is.
const maxMarkdown = 256 << 10

// maxDrawn is the HTML after which a text gets no more diagrams, since a few lines can ask for a large one.
const maxDrawn = 1 << 20

var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithExtensions(extension.Linkify, extension.Strikethrough, extension.TaskList),
		goldmark.WithParserOptions(
			parser.WithParagraphTransformers(util.Prioritized(filledTables{}, 200)),
			parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0))),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(
			util.Prioritized(inert{}, 1),
			util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 500))),
	)
})

// filledTables leaves as text a table with more cells than bytes. Short rows are
// padded, so a few kilobytes could otherwise ask for millions of cells.
type filledTables struct{}

func (filledTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	var size, columns int
	lines := node.Lines()
	for i := range lines.Len() {
		segment := lines.At(i)
		line := segment.Value(reader.Source())
		size, columns = size+len(line), max(columns, bytes.Count(line, []byte("|")))
	}
	if columns*lines.Len() <= size {
		extension.NewTableParagraphTransformer().Transform(node, reader, pc)
	}
}

// policy allows no ids or classes, with which text could pose as the console's own controls.
var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields("p br hr h1 h2 h3 h4 h5 h6 em strong del code pre blockquote ul ol li table thead tbody tr th td")...)
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	p.AllowAttrs("type").Matching(regexp.MustCompile(`^checkbox$`)).OnElements("input")
	p.AllowAttrs("checked", "disabled").OnElements("input")
	p.AllowAttrs("href").OnElements("a")
	p.AllowURLSchemes("http", "https", "mailto")
	return p.RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
})

// Markdown renders and sanitises a text.
func Markdown(source string) template.HTML {
	if len(source) > maxMarkdown {
		return Code(source, "", 0)
	}
	raw := []byte(source)
	var out, block bytes.Buffer
	for node := markdown().Parser().Parse(text.NewReader(raw)).FirstChild(); node != nil; node = node.NextSibling() {
		fence, fenced := node.(*ast.FencedCodeBlock)
		switch {
		case fenced && string(fence.Language(raw)) == "mermaid" && out.Len() > maxDrawn:
			out.WriteString(string(undrawn(string(fence.Lines().Value(raw)), "the text has too many")))
		case fenced && string(fence.Language(raw)) == "mermaid":
			out.WriteString(string(Mermaid(string(fence.Lines().Value(raw)))))
		case fenced:
			out.WriteString(string(Code(string(fence.Lines().Value(raw)), string(fence.Language(raw)), 0)))
		default:
			block.Reset()
			_ = markdown().Renderer().Render(&block, raw, node) // a Buffer does not fail
			// The only input that passes the policy is a task's checkbox, which needs a name for screen readers.
			out.Write(bytes.ReplaceAll(policy().SanitizeBytes(block.Bytes()), []byte("<input "), []byte(`<input aria-label="Done" `)))
		}
	}
	return template.HTML(`<div class="prose">` + out.String() + `</div>`)
}

// Mermaid draws a diagram above its source, or shows the source and why it cannot.
func Mermaid(source string) template.HTML {
	picture, err := draw.Mermaid(source)
	if err != nil {
		return undrawn(source, err.Error())
	}
	return picture + `<details><summary>Source</summary>` + Code(source, "", 0) + `</details>`
}

func undrawn(source, why string) template.HTML {
	return template.HTML(`<p class="quiet undrawn">This diagram is not drawn, because `+template.HTMLEscapeString(why)+`</p>`) + Code(source, "", 0)
}

// inert shows HTML as the text that it is, and an image as a link, which fetches nothing.
type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindRawHTML, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			template.HTMLEscape(w, n.(*ast.RawHTML).Segments.Value(source))
		}
		return ast.WalkSkipChildren, nil
	})
	r.Register(ast.KindHTMLBlock, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if block := n.(*ast.HTMLBlock); entering {
			lines := string(block.Lines().Value(source))
			if block.HasClosure() {
				lines += string(block.ClosureLine.Value(source))
			}
			_, err = w.WriteString("<pre>" + template.HTMLEscapeString(lines) + "</pre>")
		}
		return ast.WalkSkipChildren, err
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		tag := "</a>"
		if entering {
			tag = `<a href="` + template.HTMLEscapeString(string(n.(*ast.Image).Destination)) + `">Image: `
		}
		_, err := w.WriteString(tag)
		return ast.WalkContinue, err
	})
}
