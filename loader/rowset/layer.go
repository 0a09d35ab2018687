package rowset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/yamlfile"
)

// Layer is one file of patches or of plain rows.
type Layer struct {
	Label string     // a bundle's package name, or the file's absolute path
	File  string     // what errors call it
	Dir   string     // where the relative plugin paths in it start
	Items *yaml.Node // as yamlfile parsed it

	Plain   bool // it lists rows, not patches
	Strict  bool // an item that can't be applied is an error, not a warning
	Shipped bool // it is part of the binary
}

// ReadLayer reads a file. The error for a missing one matches fs.ErrNotExist.
func ReadLayer(path string) (*Layer, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	doc, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return NewLayer(path, doc), nil
}

// ReadPipe is [ReadLayer] for a pipe or a terminal, whose writer it waits for.
func ReadPipe(path string) (*Layer, error) {
	pipe, err := os.Open(path)
	if err != nil {
		return nil, bounded.Blame(path, err)
	}
	defer pipe.Close()
	data, err := bounded.All(pipe, yamlfile.MaxBytes)
	if err != nil {
		return nil, bounded.Blame(path, err)
	}
	doc, err := yamlfile.Parse(path, data)
	return NewLayer(path, doc), err
}

// NewLayer returns the layer of a file that has been parsed.
func NewLayer(path string, items *yaml.Node) *Layer {
	return &Layer{Label: path, File: path, Dir: filepath.Dir(path), Items: items}
}

// OneRow returns a layer that inserts the plugin name, as if a file had asked for it.
func OneRow(label, file, id, name string) *Layer {
	row := mapping(text("id"), text(id), text("name"), text(name))
	row.Line = 1
	return &Layer{Label: label, File: file, Dir: filepath.Dir(file), Items: sequence(row), Plain: true}
}

// Included composes the rows of an include whose path has been resolved to
// file: that file's, or the row's initial ones if it is missing, under the row's patches.
func (r *Row) Included(file string) (*Tree, error) {
	own := func(key string) *Layer { return NewLayer(r.Config.At.File, yamlfile.Lookup(r.Config.node, key)) }
	list, err := ReadLayer(file)
	if initial := own("initial"); errors.Is(err, fs.ErrNotExist) && initial.Items != nil {
		list, err = initial, nil
		list.Dir = filepath.Dir(file)
	}
	if err != nil {
		return nil, r.At.Errorf("can't include %v", err)
	}
	list.Plain = true
	return Compose([]*Layer{list, own("patches")}, nil)
}

// Only returns the mapping with every other key left out.
func (v Value) Only(key string) Value {
	n := yamlfile.Lookup(v.node, key)
	if n == nil {
		return Value{}
	}
	only, _ := newValue(v.At.File, mapping(text(key), n)) // v as a whole has been encoded
	only.At = v.At
	return only
}

// Dir is the folder of the file that set the value.
func (v Value) Dir() string { return filepath.Dir(v.At.File) }

func (l *Layer) place(n *yaml.Node) Place { return Place{l.File, n.Line} }

// mappings returns the items of a list of mappings; null is an empty list.
func (l *Layer) mappings(list *yaml.Node, what string) ([]*yaml.Node, error) {
	if yamlfile.IsNull(list) {
		return nil, nil
	}
	if list = yamlfile.Value(list); list.Kind != yaml.SequenceNode {
		return nil, l.place(list).Errorf(`expected a list of %s, each beginning with "- "`, what)
	}
	items := make([]*yaml.Node, len(list.Content))
	for i, item := range list.Content {
		if items[i] = yamlfile.Value(item); items[i].Kind != yaml.MappingNode {
			return nil, l.place(item).Errorf(`each of the %s must be a mapping, such as "- id: my-row"`, what)
		}
	}
	return items, nil
}

// word returns the text under key, or "" if there is none.
func (l *Layer) word(item *yaml.Node, key string) (string, error) {
	n := yamlfile.Lookup(item, key)
	if yamlfile.IsNull(n) {
		return "", nil
	}
	if n.Kind != yaml.ScalarNode || n.Tag == "!!js" {
		return "", l.place(n).Errorf("%s must be plain text", key)
	}
	return n.Value, nil
}
