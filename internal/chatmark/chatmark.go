// Package chatmark parses the Markdown that models write: CommonMark with
// tables, struck text, and emphasis that also works in text without spaces.
//
// It leaves out goldmark's extensions and its HTML renderer, which do work at
// every start of a program that imports them.
package chatmark

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Link definitions stay text, as the block that uses one may be shown already.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(),
			util.Prioritized(delimiter('*'), 499), util.Prioritized(delimiter('~'), 499))...))
})

// Parse reads a document. Struck text is emphasis of level 0, and a table is a paragraph: see [TableIn].
func Parse(source []byte) ast.Node { return blockParser().Parse(text.NewReader(source)) }

// Lines returns a block's lines without their ends.
func Lines(source []byte, n ast.Node) (lines []string) {
	segments := n.Lines().Sliced(0, n.Lines().Len())
	if block, ok := n.(*ast.HTMLBlock); ok && block.HasClosure() {
		segments = append(slices.Clip(segments), block.ClosureLine)
	}
	for _, segment := range segments {
		lines = append(lines, strings.TrimSuffix(string(segment.Value(source)), "\n"))
	}
	return lines
}

// Text resolves escapes and entities, which can make control characters. It
// keeps the writer's line breaks, as chat interfaces do.
func Text(source []byte, n *ast.Text) string {
	value := n.Value(source)
	if !n.IsRaw() {
		value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		return string(value) + "\n"
	}
	return string(value)
}

// Table is a paragraph that ends in a table.
type Table struct {
	// Before is the lines above the table.
	Before []string
	// Rows begins with the heading. Each cell is for [ParseCell].
	Rows [][]string
	// Right marks the columns that are aligned to the right.
	Right []bool
}

// TableIn returns the table in a paragraph's lines, or nil.
func TableIn(lines []string) *Table {
	at := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "|-: ") == ""
	})
	if at < 1 || len(cells(lines[at-1])) != len(cells(lines[at])) {
		return nil
	}
	t := &Table{Before: lines[:at-1], Rows: [][]string{cells(lines[at-1])}}
	for _, rule := range cells(lines[at]) {
		t.Right = append(t.Right, strings.HasSuffix(rule, ":") && !strings.HasPrefix(rule, ":"))
	}
	for _, line := range lines[at+1:] {
		t.Rows = append(t.Rows, cells(line))
	}
	return t
}

func cells(line string) []string {
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\x00") // clean text has no NUL
	parts := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(strings.TrimSpace(part), "\x00", "|")
	}
	return parts
}

// ParseCell returns the parent of a cell's inline nodes, and the source that they refer to.
func ParseCell(cell string) (source []byte, parent ast.Node) {
	// As a heading, a cell such as "1. x" or "-" starts no block of its own.
	source = []byte("# " + cell + " #")
	return source, Parse(source).FirstChild()
}

// delimiter reads runs of * or ~.
type delimiter byte

func (d delimiter) Trigger() []byte                         { return []byte{byte(d)} }
func (d delimiter) IsDelimiter(b byte) bool                 { return b == byte(d) }
func (delimiter) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }

func (d delimiter) OnMatch(level int) ast.Node {
	if d == '~' {
		level = 0
	}
	return ast.NewEmphasis(level)
}

func (d delimiter) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before, shortest := block.PrecendingCharacter(), 1
	if d == '~' {
		shortest = 2
	}
	run := parser.ScanDelimiter(line, before, shortest, d)
	if run == nil {
		return nil
	}
	// CommonMark wants a space on one side of **注意：**这, where Chinese has none.
	if after, size := utf8.DecodeRune(line[run.OriginalLength:]); size > 0 && (unspaced(before) || unspaced(after)) {
		run.CanOpen, run.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	}
	run.Segment = segment.WithStop(segment.Start + run.OriginalLength)
	block.Advance(run.OriginalLength)
	context.PushDelimiter(run)
	return run
}

// unspaced reports whether r is a letter or a mark of a script that is written without spaces around emphasis.
func unspaced(r rune) bool { return r > unicode.MaxLatin1 && util.IsEastAsianWideRune(r) }
