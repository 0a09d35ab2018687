package yamlfile

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxTabbedBytes bounds a file that is parsed once for each width of a tab.
const maxTabbedBytes = 256 << 10

// withTabsExpanded reads a file that the library refuses for mixing tabs with
// spaces or dashes. It returns nil unless every width of a tab, up to 8, that
// gives a document gives the same one.
func withTabsExpanded(name string, text []byte) (doc *yaml.Node) {
	if bytes.IndexByte(text, '\t') < 0 || len(text) > maxTabbedBytes {
		return nil
	}
	for width := 2; width <= 8; width++ {
		next, err := compose(name, expandIndents(text, width))
		switch {
		case err != nil:
		case hasIndentedText(next), doc != nil && !sameTree(doc, next):
			return nil
		default:
			doc = next
		}
	}
	return doc
}

// expandIndents expands the tabs among each line's leading spaces and dashes.
func expandIndents(text []byte, width int) (out []byte) {
	for line := range bytes.Lines(text) {
		start, rest := len(out), bytes.TrimLeft(line, " \t-")
		for _, char := range line[:len(line)-len(rest)] {
			if char == '\t' {
				out = append(out, strings.Repeat(" ", width-(len(out)-start)%width)...)
			} else {
				out = append(out, char)
			}
		}
		out = append(out, rest...)
	}
	return out
}

// hasIndentedText finds a block of text whose own tabs may have become spaces.
func hasIndentedText(n *yaml.Node) bool {
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.Contains("\n"+n.Value, "\n ") ||
		slices.ContainsFunc(n.Content, hasIndentedText)
}

func sameTree(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameTree)
}
