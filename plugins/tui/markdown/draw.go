package markdown

import (
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/dsh/dsh/plugins/tui/highlight"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// Link definitions stay text, as the block that uses one may be printed already.
// goldmark's extension package would cost every start of dsh its patterns.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(), util.Prioritized(tildes{}, 500))...))
})

// source is the text that nodes refer to.
type source []byte

func draw(block string, width int) []string {
	s := source(block)
	return s.children(s.parse(), width)
}

func (s source) parse() ast.Node { return blockParser().Parse(text.NewReader(s)) }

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
		if lines := drawTable(s.lines(n), width); lines != nil {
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
		return code(s.lines(n), string(n.Language(s)), width)
	case *ast.HTMLBlock:
		lines := s.lines(n)
		if n.HasClosure() {
			lines = append(lines, strings.TrimSuffix(string(n.ClosureLine.Value(s)), "\n"))
		}
		return paint.Wrap(strings.Join(lines, "\n"), width)
	}
	return code(s.lines(node), "", width)
}

func (s source) lines(n ast.Node) (lines []string) {
	for _, segment := range n.Lines().Sliced(0, n.Lines().Len()) {
		lines = append(lines, strings.TrimSuffix(string(segment.Value(s)), "\n"))
	}
	return lines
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
			out.WriteString(style.On(s.text(n)))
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

// text keeps the writer's line breaks, as chat interfaces do.
func (s source) text(n *ast.Text) string {
	value := n.Value(s)
	if !n.IsRaw() {
		value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
	}
	clean := paint.Clean(string(value)) // &#27; is an escape character by now
	if n.SoftLineBreak() || n.HardLineBreak() {
		clean += "\n"
	}
	return clean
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

// tildes reads ~~text~~ as emphasis of level 0.
type tildes struct{}

func (tildes) Trigger() []byte                           { return []byte{'~'} }
func (tildes) IsDelimiter(b byte) bool                   { return b == '~' }
func (tildes) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }
func (tildes) OnMatch(int) ast.Node                      { return ast.NewEmphasis(0) }

func (t tildes) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, segment := block.PeekLine()
	delimiter := parser.ScanDelimiter(line, block.PrecendingCharacter(), 2, t)
	if delimiter == nil {
		return nil
	}
	delimiter.Segment = segment.WithStop(segment.Start + delimiter.OriginalLength)
	block.Advance(delimiter.OriginalLength)
	context.PushDelimiter(delimiter)
	return delimiter
}
