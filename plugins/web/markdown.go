package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A small page could otherwise convert to gigabytes: each line is indented for
// all that encloses it, and a table is filled up to a rectangle.
const (
	maxNesting = 12
	maxCells   = 200_000
	// maxTags is lower for a long address, which each link repeats.
	maxTags = 200_000
)

// markdown converts a page, with its links made absolute. One that can't be converted stays HTML.
func markdown(page, address string) string {
	disguised, whole := disguise(page, maxTags/(1+len(address)/256))
	document, err := html.Parse(strings.NewReader(disguised))
	if err != nil {
		return page
	}
	budget := maxCells
	tame(document, 0, &budget)
	c := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	for _, unseen := range []string{"svg", "template"} {
		c.Register.TagType(unseen, converter.TagTypeRemove, converter.PriorityEarly)
	}
	text, err := c.ConvertNode(document, converter.WithDomain(address))
	if err != nil {
		return page
	}
	if !whole {
		text = append(text, "\n\n[the page has too many tags, and the rest is cut off]"...)
	}
	return string(text)
}

// tame drops inline data, and makes plain blocks of what is nested too deep or has too many cells.
func tame(node *html.Node, nesting int, cellBudget *int) {
	unmask(node)
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return strings.HasPrefix(a.Val, "data:") })
	switch node.DataAtom {
	case atom.Blockquote, atom.Ul, atom.Ol, atom.Table, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		nesting++
		cells := 0
		if node.DataAtom == atom.Table && nesting <= maxNesting {
			cells = area(node)
		}
		if nesting > maxNesting || cells > *cellBudget {
			node.Data, node.DataAtom = "div", atom.Div
		} else {
			*cellBudget -= cells
		}
	}
	for child := range node.ChildNodes() {
		tame(child, nesting, cellBudget)
	}
}

// area estimates a table's cells once its spans are filled in.
func area(table *html.Node) int {
	var rows, widest, width int
	for node := range table.Descendants() {
		switch node.DataAtom {
		case atom.Tr:
			rows, width = rows+1, 0
		case atom.Td, atom.Th:
			rows, width = rows+span(node, "rowspan")-1, width+span(node, "colspan")
			widest = max(widest, width)
		}
	}
	return min(rows, maxCells+1) * min(widest, maxCells+1)
}

func span(cell *html.Node, key string) int {
	for _, a := range cell.Attr {
		if a.Key == key {
			n, _ := strconv.Atoi(a.Val) // what is no number counts as one
			return min(max(n, 1), maxCells+1)
		}
	}
	return 1
}
