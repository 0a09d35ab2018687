package markdown

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/dsh/dsh/internal/chatmark"
	"github.com/dsh/dsh/plugins/tui/highlight"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// source is the text that nodes refer to.
type source []byte

func draw(block string, width int) []string {
	s := source(block)
	return s.children(chatmark.Parse(s), width)
}

func (s source) children(parent ast.Node, width int) (lines []string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if len(lines) > 0 && n.HasBlankPreviousLines() {
			lines = append(lines, "")
		}
		lines = append(lines, s.block(n, max(width, 8))...)
	}
	return lines
}

func (s source) block(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.Heading:
		style := paint.Bold
		if n.Level <= 2 {
			style = style.And(paint.Accent)
		}
		return paint.Wrap(s.inline(n, style), width)
	case *ast.Paragraph, *ast.TextBlock:
		if lines := drawTable(chatmark.Lines(s, n), width); lines != nil {
			return lines
		}
		return paint.Wrap(s.inline(n, paint.Plain), width)
	case *ast.Blockquote:
		return paint.Indent(s.children(n, width-2), paint.Dim.On("│ "), paint.Dim.On("│ "))
	case *ast.List:
		return s.list(n, width)
	case *ast.ThematicBreak:
		return []string{paint.Dim.On(strings.Repeat("─", min(width, 40)))}
	case *ast.FencedCodeBlock:
		return code(chatmark.Lines(s, n), string(n.Language(s)), width)
	case *ast.HTMLBlock:
		return paint.Wrap(strings.Join(chatmark.Lines(s, n), "\n"), width)
	}
	return code(chatmark.Lines(s, node), "", width)
}

func code(lines []string, language string, width int) (out []string) {
	lexer := highlight.For(language)
	for _, line := range lines {
		out = append(out, paint.Hang("  ", lexer.Line(line), width)...)
	}
	return out
}

func (s source) list(list *ast.List, width int) (lines []string) {
	for item, number := list.FirstChild(), list.Start; item != nil; item, number = item.NextSibling(), number+1 {
		mark := "• "
		if list.IsOrdered() {
			mark = strconv.Itoa(number) + ". "
		}
		body := s.children(item, width-paint.Width(mark))
		if len(body) == 0 {
			body = []string{""}
		}
		lines = append(lines, paint.Indent(body, paint.Dim.On(mark), strings.Repeat(" ", paint.Width(mark)))...)
	}
	return lines
}

func (s source) inline(parent ast.Node, style paint.Style) string {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			out.WriteString(style.On(paint.Clean(chatmark.Text(s, n))))
		case *ast.CodeSpan:
			out.WriteString(s.inline(n, style.And(paint.Accent)))
		case *ast.Emphasis:
			out.WriteString(s.inline(n, style.And([]paint.Style{paint.Struck, paint.Italic, paint.Bold}[n.Level])))
		case *ast.Link:
			out.WriteString(s.link(n, n.Destination, style))
		case *ast.Image:
			out.WriteString(s.link(n, n.Destination, style))
		case *ast.AutoLink:
			out.WriteString(style.And(paint.Underline).On(string(n.Label(s))))
		case *ast.RawHTML:
			out.WriteString(style.On(string(n.Segments.Value(s))))
		}
	}
	return out.String()
}

// link always shows the address, so that a label can't disguise it.
func (s source) link(n ast.Node, address []byte, style paint.Style) string {
	style = style.And(paint.Underline)
	label := s.inline(n, style)
	if label == style.On(string(address)) {
		return label
	}
	return label + paint.Dim.On(" ("+string(address)+")")
}
