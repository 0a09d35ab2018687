package rowset

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/internal/yamlfile"
)

// exprKey is the only key of the object that stands for a !!js scalar in JSON.
const exprKey = "__jsExpr"

// Value is one field of a row. The zero Value is a field that is absent or null.
type Value struct {
	JSON    jsontext.Value // with expressions unevaluated
	Dynamic bool           // it holds an expression
	At      Place

	node *yaml.Node // as returned by detach; never changed
}

func newValue(file string, n *yaml.Node) (Value, error) {
	if yamlfile.IsNull(n) {
		return Value{}, nil
	}
	v := Value{At: Place{file, n.Line}, node: detach(n)}
	v.Dynamic = hasExpression(v.node)
	var err error
	v.JSON, err = yamlfile.JSON(file, v.node)
	return v, err
}

// detach copies n without aliases, anchors, comments or flow style, and with
// expressions in their JSON form.
func detach(n *yaml.Node) *yaml.Node {
	n = yamlfile.Value(n)
	if n.Kind == yaml.ScalarNode && n.Tag == "!!js" {
		return mapping(text(exprKey), text(n.Value))
	}
	c := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Style: n.Style &^ yaml.FlowStyle, Line: n.Line}
	for _, child := range n.Content {
		c.Content = append(c.Content, detach(child))
	}
	return c
}

func expression(n *yaml.Node) (source string, ok bool) {
	if n.Kind != yaml.MappingNode || len(n.Content) != 2 || n.Content[0].Value != exprKey {
		return "", false
	}
	return n.Content[1].Value, true
}

func hasExpression(n *yaml.Node) bool {
	_, ok := expression(n)
	return ok || slices.ContainsFunc(n.Content, hasExpression)
}

func isPlainMap(n *yaml.Node) bool {
	if n == nil || n.Kind != yaml.MappingNode {
		return false
	}
	_, isExpr := expression(n)
	return !isExpr
}

// merge follows JSON Merge Patch: maps merge key by key, null removes a key,
// and anything else replaces. An expression is a scalar.
func merge(base, patch *yaml.Node) *yaml.Node {
	if !isPlainMap(patch) {
		return patch
	}
	var keys []string
	values := map[string]*yaml.Node{}
	if isPlainMap(base) {
		for key, value := range yamlfile.Entries(base) {
			keys, values[key.Value] = append(keys, key.Value), value
		}
	}
	for key, value := range yamlfile.Entries(patch) {
		old, known := values[key.Value]
		if !known {
			keys = append(keys, key.Value)
		}
		if values[key.Value] = merge(old, value); yamlfile.IsNull(value) {
			delete(values, key.Value)
		}
	}
	merged := mapping()
	merged.Line = patch.Line
	for _, key := range keys {
		if value, kept := values[key]; kept {
			merged.Content = append(merged.Content, text(key), value)
		}
	}
	return merged
}

func text(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Content: content}
}

func sequence(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: content}
}
