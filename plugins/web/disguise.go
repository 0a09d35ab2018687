package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A parser of HTML copies each formatting element that was left open into every
// later paragraph, so a page of a few megabytes can make hundreds of millions of
// nodes. Under another name they are ordinary elements, which it never copies.
var formatting = []string{"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}

const (
	mask = "\U0010FFFD" // for private use
	// endLink comes before each link, as a link ends the one before.
	endLink = "</a" + mask + ">"
)

// disguise renames all that could be a formatting tag, and keeps only the first tags of a page.
func disguise(page string, tags int) (_ string, whole bool) {
	var out strings.Builder
	for ; tags > 0; tags-- {
		text, tag, found := strings.Cut(page, "<")
		if out.WriteString(text); !found {
			return out.String(), true
		}
		start := len(tag) - len(strings.TrimPrefix(tag, "/"))
		end := start + max(0, strings.IndexAny(tag[start:min(len(tag), start+len("strong>"))], " \t\n\f\r/>"))
		name := strings.ToLower(tag[start:end])
		if name == "a" && start == 0 {
			out.WriteString(endLink)
		}
		if out.WriteString("<" + tag[:end]); slices.Contains(formatting, name) {
			out.WriteString(mask)
		}
		page = tag[end:]
	}
	return out.String(), false
}

// unmask gives a node its name back, and restores text that only looked like a tag.
func unmask(node *html.Node) {
	restore := func(text string) string { return strings.ReplaceAll(strings.ReplaceAll(text, endLink, ""), mask, "") }
	if node.Data = restore(node.Data); node.Type == html.ElementNode {
		node.DataAtom = atom.Lookup([]byte(node.Data))
	}
	for i := range node.Attr {
		node.Attr[i].Val = restore(node.Attr[i].Val)
	}
}
