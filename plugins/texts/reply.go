package texts

import (
	"fmt"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/dsh/dsh/internal/chatmark"
	"github.com/dsh/dsh/internal/inert"
)

// maxMarkup bounds a paragraph's punctuation and a line's nesting, for which parsing is not linear.
const maxMarkup = 2000

// page writes Markdown as HTML. Tags in it stay text, and a link or an image shows its address.
type page struct {
	out    *strings.Builder
	source []byte
}

func writeMarkdown(out *strings.Builder, text string) {
	if tooDense(text) {
		fmt.Fprintf(out, "<p>%s</p>", html.EscapeString(text))
		return
	}
	p := page{out, []byte(text)}
	p.children(chatmark.Parse(p.source))
}

func tooDense(text string) bool {
	marks := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			marks = 0
		}
		for i := range len(line) {
			if strings.IndexByte("*_~[<>`", line[i]) >= 0 {
				marks++
			}
		}
		if marks > maxMarkup || len(line)-len(strings.TrimLeft(line, "-+.)0123456789 \t")) > maxMarkup {
			return true
		}
	}
	return false
}

func (p page) text(text string) { p.out.WriteString(html.EscapeString(inert.Text(text))) }

func (p page) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		p.node(n)
	}
}

// element writes a node's children within a tag, which may have attributes.
func (p page) element(tag string, n ast.Node) {
	name, _, _ := strings.Cut(tag, " ")
	p.out.WriteString("<" + tag + ">")
	p.children(n)
	p.out.WriteString("</" + name + ">")
}

func (p page) node(node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading: // below the title and the turn
		p.element(fmt.Sprint("h", min(n.Level+2, 6)), n)
	case *ast.Paragraph, *ast.TextBlock:
		if table := chatmark.TableIn(chatmark.Lines(p.source, n)); table != nil {
			p.table(table)
		} else {
			p.element("p", n)
		}
	case *ast.Blockquote:
		p.element("blockquote", n)
	case *ast.List:
		if n.IsOrdered() {
			p.element(fmt.Sprintf(`ol start="%d"`, n.Start), n)
		} else {
			p.element("ul", n)
		}
	case *ast.ListItem:
		p.element("li", n)
	case *ast.ThematicBreak:
		p.out.WriteString("<hr>")
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		fmt.Fprintf(p.out, "<pre>\n%s</pre>", html.EscapeString(strings.Join(chatmark.Lines(p.source, n), "\n")))
	default:
		p.inline(n)
	}
}

func (p page) inline(node ast.Node) {
	switch n := node.(type) {
	case *ast.Text:
		p.text(chatmark.Text(p.source, n))
	case *ast.CodeSpan:
		p.element("code", n)
	case *ast.Emphasis:
		p.element([]string{"s", "em", "strong"}[n.Level], n)
	case *ast.Link:
		p.element("u", n)
		p.text(" (" + string(n.Destination) + ")")
	case *ast.Image:
		p.element("u", n)
		p.text(" (" + string(n.Destination) + ")")
	case *ast.AutoLink:
		p.text(string(n.Label(p.source)))
	case *ast.RawHTML:
		p.text(string(n.Segments.Value(p.source)))
	}
}

func (p page) table(table *chatmark.Table) {
	writeMarkdown(p.out, strings.Join(table.Before, "\n"))
	p.out.WriteString("<table>")
	cellTag := "th"
	for _, row := range table.Rows {
		p.out.WriteString("<tr>")
		for i, cell := range row {
			tag := cellTag
			if i < len(table.Right) && table.Right[i] {
				tag += ` class="right"`
			}
			source, parent := chatmark.ParseCell(cell)
			page{p.out, source}.element(tag, parent)
		}
		cellTag = "td"
	}
	p.out.WriteString("</table>")
}
