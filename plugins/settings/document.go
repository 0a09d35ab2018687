package settings

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/livefile"
	"github.com/dsh/dsh/internal/yamlfile"
)

// document is one version of the file. A section is interpreted only when it
// is asked for, so what other programs keep in theirs cannot be wrong.
type document struct {
	path    string
	root    *yaml.Node // a mapping, or nil
	version int64      // grows with each version
	source  string     // as in settings.Update
}

func parser(path string) func(livefile.Content, bool) (*document, error) {
	var versions atomic.Int64
	return func(content livefile.Content, own bool) (*document, error) {
		doc := &document{path: path, version: versions.Add(1), source: "provider"}
		if own {
			doc.source = "update"
		}
		if len(content.Data) == 0 {
			return doc, nil
		}
		tree, err := yamlfile.Parse(path, content.Data)
		if err != nil || yamlfile.IsNull(tree) {
			return doc, err
		}
		if doc.root = yamlfile.Value(tree); doc.root.Kind != yaml.MappingNode {
			return nil, yamlfile.Errorf(path, doc.root, "expected sections, such as \"llm-deepseek:\" with its keys indented below")
		}
		return doc, nil
	}
}

// section returns what is stored for a namespace, or nil.
func (d *document) section(namespace string) (jsontext.Value, error) {
	node := yamlfile.Lookup(d.root, namespace)
	if yamlfile.IsNull(node) {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, d.blame(namespace, errors.New("expected keys with values"))
	}
	return yamlfile.JSON(d.path, node)
}

// blame puts the file and the nearest line before a section's fault.
func (d *document) blame(namespace string, err error) error {
	path := []string{namespace}
	if fault, ok := errors.AsType[*settings.KeyError](err); ok {
		path = append(path, fault.Path...)
	}
	line := lineOf(d.root, path)
	if line == 0 {
		return fmt.Errorf("settings %s: %w", namespace, err)
	}
	return fmt.Errorf("%s:%d: %s: %w", d.path, line, namespace, err)
}

// lineOf returns the line of the deepest step of path that exists, or 0.
func lineOf(n *yaml.Node, path []string) int {
	if n = yamlfile.Value(n); n == nil || len(path) == 0 {
		return 0
	}
	for i, child := range n.Content {
		switch {
		case n.Kind == yaml.SequenceNode && strconv.Itoa(i) == path[0]:
			return max(child.Line, lineOf(child, path[1:]))
		case n.Kind == yaml.MappingNode && i%2 == 0 && child.Value == path[0]:
			return max(child.Line, lineOf(n.Content[i+1], path[1:]))
		}
	}
	return 0
}
