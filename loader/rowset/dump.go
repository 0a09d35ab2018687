package rowset

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Dump returns the rows as one YAML list with expressions unevaluated. A
// comment heads each run of rows that have the same history.
func (t *Tree) Dump() ([]byte, error) {
	var out bytes.Buffer
	previous := ""
	for _, row := range t.Rows {
		if history := row.history(); history != previous {
			comment(&out, "== "+history)
			previous = history
		}
		item, err := yaml.Dump(sequence(row.node()), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
		if err != nil {
			return nil, row.At.Errorf("%v", err)
		}
		out.Write(item)
	}
	if len(t.Rows) == 0 {
		out.WriteString("[]\n")
	}
	for _, note := range t.Notes {
		comment(&out, note)
	}
	return out.Bytes(), nil
}

// comment keeps a line break in a path from ending the comment.
func comment(out *bytes.Buffer, line string) {
	fmt.Fprintf(out, "# %s\n", strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(line))
}

func (r *Row) history() string {
	var patchers []string
	var collect func(*Row)
	collect = func(row *Row) {
		for _, label := range row.PatchedBy {
			if label != r.Layer.Label && !slices.Contains(patchers, label) {
				patchers = append(patchers, label)
			}
		}
		for _, child := range row.Children {
			collect(child)
		}
	}
	if collect(r); len(patchers) == 0 {
		return r.Layer.Label
	}
	return r.Layer.Label + ", patched by " + strings.Join(patchers, ", ")
}

func (r *Row) node() *yaml.Node {
	n := mapping()
	add := func(key string, value *yaml.Node) { n.Content = append(n.Content, text(key), value) }
	if r.ID != "" {
		add("id", text(r.ID))
	}
	add("name", text(r.Name))
	for _, key := range valueKeys {
		if value := r.field(key).node; value != nil {
			add(key, tagExpressions(value))
		}
	}
	if r.IsGroup() {
		children := sequence()
		for _, child := range r.Children {
			children.Content = append(children.Content, child.node())
		}
		add("group", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"})
		add("config", children)
	}
	return n
}

func tagExpressions(n *yaml.Node) *yaml.Node {
	if source, ok := expression(n); ok {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!js", Style: yaml.TaggedStyle, Value: source}
	}
	c := *n
	c.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		c.Content[i] = tagExpressions(child)
	}
	return &c
}
