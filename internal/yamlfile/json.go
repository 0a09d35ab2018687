package yamlfile

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// JSON encodes a node that Read or Parse returned, keeping the order of keys;
// errors call its file name. Only JSON's types exist: yes, on, dates and 1_000
// are strings, 017 is seventeen, << is an ordinary key, and other tags are
// refused. A nil node and an empty document give null.
func JSON(name string, n *yaml.Node) (jsontext.Value, error) {
	return appendJSON(nil, name, n)
}

// IsNull reports whether n is absent, an empty document or a null.
func IsNull(n *yaml.Node) bool {
	n = Value(n)
	return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}

func appendJSON(dst []byte, name string, n *yaml.Node) (_ []byte, err error) {
	if IsNull(n) {
		return append(dst, "null"...), nil
	}
	n = Value(n)
	if n.Kind == yaml.ScalarNode {
		return appendScalar(dst, name, n)
	}
	brackets, tag := "[]", "!!seq"
	if n.Kind == yaml.MappingNode {
		brackets, tag = "{}", "!!map"
	}
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != tag {
		return nil, Errorf(name, n, "the tag %s can't stand on a list or mapping; quote the value if it is text", n.Tag)
	}
	dst = append(dst, brackets[0])
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			dst, err = jsontext.AppendQuote(dst, Value(child).Value)
			dst = append(dst, ':')
		} else if dst, err = appendJSON(dst, name, child); i < len(n.Content)-1 {
			dst = append(dst, ',')
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dst, brackets[1]), nil
}

func appendScalar(dst []byte, name string, n *yaml.Node) ([]byte, error) {
	tagged := n.Style&yaml.TaggedStyle != 0
	switch n.Tag {
	case "!!str":
		return jsontext.AppendQuote(dst, n.Value)
	case "!!bool":
		if word := strings.ToLower(n.Value); word == "true" || word == "false" {
			return append(dst, word...), nil
		}
	case "!!int", "!!float":
		if f, ok := number(n.Value); ok {
			return jsontext.AppendFloat(dst, f, 64), nil
		}
		if word := strings.ToLower(strings.TrimLeft(n.Value, "+-")); word == ".inf" || word == ".nan" {
			return nil, Errorf(name, n, "%s is not a finite number", n.Value)
		}
	default:
		if tagged {
			return nil, Errorf(name, n, "the tag %s is not allowed here", n.Tag)
		}
	}
	if tagged {
		return nil, Errorf(name, n, "%q is not a %s", n.Value, n.Tag)
	}
	return jsontext.AppendQuote(dst, n.Value)
}

// number reads YAML 1.2's numbers, which lack 1.1's underscores and bare octals.
func number(text string) (float64, bool) {
	if strings.Contains(text, "_") {
		return 0, false
	}
	if strings.ContainsAny(text, "xob") {
		i, err := strconv.ParseInt(text, 0, 64)
		return float64(i), err == nil
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && !math.IsInf(f, 0) && !math.IsNaN(f)
}
