// Package rowset composes the list of plugins to run from layers of patches.
//
// It evaluates nothing and starts nothing: the same files always give the same
// rows. Every row remembers the file and line that made it and the layers that
// changed it, and every error names a file and a line.
package rowset

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/internal/yamlfile"
)

// Row is one plugin with its configuration, or a group of rows.
type Row struct {
	ID   string // "" if the file gave none
	Name string

	Config    Value
	Disabled  Value // a boolean or an expression
	Inject    Value // a list of services, or a map of service to intercept config
	Isolate   Value // a map of service to true or a label
	Intercept Value // a map of service to config
	Children  []*Row

	Layer     *Layer // the layer that inserted the row
	At        Place
	PatchedBy []string // labels of the later layers that changed it
}

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an error that blames the place.
func (p Place) Errorf(format string, args ...any) error {
	return &yamlfile.Error{File: p.File, Line: p.Line, Message: fmt.Sprintf(format, args...)}
}

// Label is what messages call the row: its id, or else its name.
func (r *Row) Label() string { return cmp.Or(r.ID, r.Name) }

// IsGroup reports whether the row only holds Children.
func (r *Row) IsGroup() bool {
	return r.Name == "cordis:group" || r.Name == "@deepseek-ai/cordis-plugin-group"
}

// IsInclude reports whether the row stands for the rows of another file.
func (r *Row) IsInclude() bool {
	return r.Name == "cordis:include" || r.Name == "@deepseek-ai/cordis-plugin-include"
}

// valueKeys are the keys of a row that hold a Value, in the order of a dump.
var valueKeys = []string{"disabled", "inject", "isolate", "intercept", "config"}

func (r *Row) field(key string) *Value {
	return []*Value{&r.Disabled, &r.Inject, &r.Isolate, &r.Intercept, &r.Config}[slices.Index(valueKeys, key)]
}

// checkShape refuses a value that the loader could only misread.
func checkShape(key string, v Value) error {
	n := v.node
	if n == nil {
		return nil
	}
	all := func(ok func(*yaml.Node) bool, first, step int) bool {
		for i := first; i < len(n.Content); i += step {
			if !ok(n.Content[i]) {
				return false
			}
		}
		return true
	}
	isText := func(n *yaml.Node) bool { return n.Tag == "!!str" && n.Value != "" }
	_, isExpr := expression(n)
	isMap := n.Kind == yaml.MappingNode && !isExpr
	switch {
	case key == "disabled" && n.Tag != "!!bool" && !isExpr:
		return v.At.Errorf("disabled must be true, false or a !!js expression")
	case key == "inject" && !isMap && (n.Kind != yaml.SequenceNode || !all(isText, 0, 1)):
		return v.At.Errorf("inject must be a list of service names, such as [tools]")
	case key == "isolate" && (!isMap || !all(func(n *yaml.Node) bool { return isText(n) || n.Tag == "!!bool" }, 1, 2)):
		return v.At.Errorf("isolate must map each service to true or to a label")
	case key == "intercept" && !isMap:
		return v.At.Errorf("intercept must map each service to its config")
	}
	return nil
}
