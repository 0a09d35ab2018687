// Package yamledit changes values in a YAML file that a person also edits.
//
// Only the lines of entries that change are rewritten: comments, blank lines,
// quoting and line endings elsewhere stay as they are. Every edit is read back
// and compared with what was meant. Where lines cannot be swapped (the file is
// one flow mapping, or an alias shares the changed value) the whole document is
// written anew, with its comments. The result is always UTF-8.
package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dsh/dsh/internal/yamlfile"
)

// Set returns data with value at a path of keys, which it creates as needed.
// A nil value removes the last key. Errors call the file name.
func Set(name string, data []byte, path []string, value jsontext.Value) ([]byte, error) {
	var leaf *yaml.Node
	if value != nil {
		doc, err := yamlfile.Parse(name, value)
		if err != nil {
			return nil, err
		}
		leaf = unstyled(yamlfile.Value(doc))
	}
	doc, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return write(name, data, doc, with(yamlfile.Value(doc), path, leaf))
}

// Nest returns data with everything in it moved under key.
func Nest(name string, data []byte, key string) ([]byte, error) {
	doc, err := yamlfile.Parse(name, data)
	if err != nil || yamlfile.IsNull(doc) {
		return data, err
	}
	doc.Content[0] = with(nil, []string{key}, doc.Content[0])
	return render(doc)
}

// write turns data, whose tree is doc, into a text whose root is want. Want
// shares with doc the nodes that stay as they are.
func write(name string, data []byte, doc, want *yaml.Node) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	holds := func(out []byte) bool {
		got, err := yamlfile.Parse(name, out)
		return err == nil && (same(yamlfile.Value(got), want) || yamlfile.IsNull(got) && len(want.Content) == 0)
	}
	if out, err := splice(string(text), yamlfile.Value(doc), want); err == nil && holds(out) {
		return out, nil
	}
	whole := *doc
	whole.Content = []*yaml.Node{want}
	out, err := render(&whole)
	if err == nil && !holds(out) {
		return nil, fmt.Errorf("%s: this change cannot be written; edit the file by hand", name)
	}
	return out, err
}

// with returns n with leaf at path.
func with(n *yaml.Node, path []string, leaf *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return graft(n, leaf)
	}
	out := yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	if isMapping(n) && len(yamlfile.Value(n).Content) > 0 {
		out = *yamlfile.Value(n)
		out.Content = slices.Clone(out.Content)
	}
	at, found := keyIndex(&out)[path[0]]
	switch {
	case !found && leaf != nil:
		key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: path[0]}
		out.Content = append(out.Content, key, with(nil, path[1:], leaf))
	case found && leaf == nil && len(path) == 1:
		out.Content = slices.Delete(out.Content, at, at+2)
	case found:
		out.Content[at+1] = with(out.Content[at+1], path[1:], leaf)
	}
	return &out
}

// graft returns a tree that means next and has as much of old in it as it can.
func graft(old, next *yaml.Node) *yaml.Node {
	switch {
	case old == nil:
		return next
	case same(old, next):
		return old
	case old.Kind != next.Kind || old.Kind == yaml.ScalarNode:
		out := *next
		out.LineComment = old.LineComment
		return &out
	}
	out := *old
	if len(old.Content) == 0 {
		out.Style = 0
	}
	if old.Kind == yaml.SequenceNode {
		out.Content = graftItems(old.Content, next.Content)
	} else {
		out.Content = graftEntries(old, next)
	}
	return &out
}

// graftItems keeps the items, and so the comments, before and after a change in a list.
func graftItems(old, next []*yaml.Node) []*yaml.Node {
	out := slices.Clone(next)
	end := len(next)
	for ; end > 0 && len(old) > 0 && same(old[len(old)-1], next[end-1]); end-- {
		out[end-1], old = old[len(old)-1], old[:len(old)-1]
	}
	for i := range min(end, len(old)) {
		out[i] = graft(old[i], next[i])
	}
	return out
}

func graftEntries(old, next *yaml.Node) (content []*yaml.Node) {
	had, wanted := keyIndex(old), keyIndex(next)
	for i := 0; i < len(old.Content); i += 2 {
		if at, kept := wanted[keyAt(old, i)]; kept {
			content = append(content, old.Content[i], graft(old.Content[i+1], next.Content[at+1]))
		}
	}
	for i := 0; i < len(next.Content); i += 2 {
		if _, kept := had[keyAt(next, i)]; !kept {
			content = append(content, next.Content[i:i+2]...)
		}
	}
	return content
}

// same reports whether two trees mean the same.
func same(a, b *yaml.Node) bool {
	a, b = yamlfile.Value(a), yamlfile.Value(b)
	switch {
	case a == b:
		return true
	case a == nil || b == nil || a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		return meaning(a) == meaning(b)
	case a.Kind == yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, same)
	}
	inB := keyIndex(b)
	for i := 0; i < len(a.Content); i += 2 {
		if at, found := inB[keyAt(a, i)]; !found || !same(a.Content[i+1], b.Content[at+1]) {
			return false
		}
	}
	return true
}

func meaning(scalar *yaml.Node) string {
	if value, err := yamlfile.JSON("", scalar); err == nil {
		return string(value)
	}
	return scalar.Tag + " " + scalar.Value
}

func isMapping(n *yaml.Node) bool { return n != nil && yamlfile.Value(n).Kind == yaml.MappingNode }

func keyAt(mapping *yaml.Node, i int) string { return yamlfile.Value(mapping.Content[i]).Value }

// keyIndex maps each key to its place in the mapping's content.
func keyIndex(mapping *yaml.Node) map[string]int {
	index := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		index[keyAt(mapping, i)] = i
	}
	return index
}

// unstyled turns parsed JSON into block style, with quotes only where needed.
func unstyled(n *yaml.Node) *yaml.Node {
	n.Style = 0
	// Quotes keep a text on one line, and a non-breaking space from being read as a pasted space.
	if strings.ContainsAny(n.Value, "\n\u00a0\u0085\u2028\u2029") {
		n.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		unstyled(child)
	}
	return n
}

// expanded copies a tree, with each alias replaced by what it stands for.
func expanded(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	out := *n
	out.Anchor, out.Content = "", slices.Clone(out.Content)
	for i, child := range out.Content {
		out.Content[i] = expanded(child)
	}
	return &out
}

// render writes a copy of n, because Dump strips the tags from what it is given.
func render(n *yaml.Node) ([]byte, error) {
	return yaml.Dump(expanded(n), yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
}
