package yamledit

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/internal/yamlfile"
)

// list is a file that holds a list, such as a patch.
type list struct {
	name  string
	data  []byte
	doc   *yaml.Node
	items []*yaml.Node
	lines []string
}

func readList(name string, data []byte) (*list, error) {
	doc, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	l := &list{name: name, data: data, doc: doc, lines: slices.Collect(strings.Lines(string(data)))}
	if root := yamlfile.Value(doc); !yamlfile.IsNull(doc) {
		if root.Kind != yaml.SequenceNode {
			return nil, yamlfile.Errorf(name, root, "expected a list")
		}
		l.items = root.Content
	}
	return l, nil
}

// Items returns the items of a file that holds a list, or nothing.
func Items(name string, data []byte) ([]*yaml.Node, error) {
	l, err := readList(name, data)
	if err != nil {
		return nil, err
	}
	return l.items, nil
}

// Append returns a list with one more item.
func Append(name string, data []byte, item jsontext.Value) ([]byte, error) {
	l, err := readList(name, data)
	if err != nil {
		return nil, err
	}
	doc, err := yamlfile.Parse(name, slices.Concat([]byte("["), item, []byte("]")))
	if err != nil {
		return nil, err
	}
	added := unstyled(yamlfile.Value(doc))
	text, err := render(doc)
	if err != nil {
		return nil, err
	}
	lines, indent, newline := slices.Clone(l.lines), "", "\n"
	if strings.Contains(string(data), "\r\n") {
		newline = "\r\n"
	}
	if len(l.items) > 0 {
		indent = strings.Repeat(" ", max(yamlfile.Value(l.doc).Column-1, 0))
	} else {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "[]" })
	}
	if len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], "\n") {
		lines = append(lines, newline)
	}
	for line := range strings.Lines(string(text)) {
		lines = append(lines, indent+strings.TrimSuffix(line, "\n")+newline)
	}
	return l.become(slices.Concat(l.items, added.Content), lines)
}

// SetInItem is [Set] within the list's item at an index.
func SetInItem(name string, data []byte, index int, path []string, value jsontext.Value) ([]byte, error) {
	l, err := readList(name, data)
	if err != nil {
		return nil, err
	}
	leaf, err := yamlfile.Parse(name, value)
	if err != nil {
		return nil, err
	}
	want := slices.Clone(l.items)
	want[index] = with(want[index], path, unstyled(yamlfile.Value(leaf)))
	// Without its dash, an item is an indented map.
	from, to := l.extent(index)
	text := strings.Join(l.lines[from:to], "")
	dash := strings.IndexByte(text, '-')
	edited, err := Set(name, []byte(strings.Replace(text, "-", " ", 1)), path, value)
	if err != nil || dash < 0 || dash >= len(edited) {
		return l.become(want, nil)
	}
	edited[dash] = '-'
	return l.become(want, slices.Replace(slices.Clone(l.lines), from, to, string(edited)))
}

// Remove returns a list without the item at an index.
func Remove(name string, data []byte, index int) ([]byte, error) {
	l, err := readList(name, data)
	if err != nil {
		return nil, err
	}
	from, to := l.extent(index)
	lines := slices.Delete(slices.Clone(l.lines), from, to)
	if len(l.items) == 1 {
		lines = append(lines, "[]\n")
	}
	return l.become(slices.Delete(slices.Clone(l.items), index, index+1), lines)
}

// extent is the lines of an item, without the comments and blank lines after it.
func (l *list) extent(index int) (from, to int) {
	from, to = min(l.items[index].Line-1, len(l.lines)), len(l.lines)
	if index+1 < len(l.items) {
		to = min(l.items[index+1].Line-1, to)
	}
	for ; to > from; to-- {
		if line := strings.TrimSpace(l.lines[to-1]); line != "" && line[0] != '#' {
			break
		}
	}
	return from, to
}

// become returns lines if they mean the items, and otherwise writes the document anew.
func (l *list) become(items []*yaml.Node, lines []string) ([]byte, error) {
	want := yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	if len(l.items) > 0 {
		want = *yamlfile.Value(l.doc)
	}
	want.Content = items
	text := []byte(strings.Join(lines, ""))
	if got, err := yamlfile.Parse(l.name, text); err == nil && same(got, &want) {
		return text, nil
	}
	return write(l.name, l.data, l.doc, &want)
}
