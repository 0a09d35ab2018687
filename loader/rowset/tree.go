package rowset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/internal/yamlfile"
)

// MaxRows bounds a tree, groups' children included.
const MaxRows = 10_000

// Tree is the result of applying layers, in order, to an empty list.
type Tree struct {
	Rows     []*Row
	Warnings []error  // what was skipped and the user should hear of
	Notes    []string // what was skipped harmlessly

	upstream func(id string) bool
	byID     map[string]slot
	count    int
}

// slot is a row and the list that holds it.
type slot struct {
	row  *Row
	list *[]*Row
}

// Compose applies the layers. upstream, which may be nil, tells whether
// DeepSeek Harness ships a row with some id: a patch for such a row is
// harmless where the tree has none.
func Compose(layers []*Layer, upstream func(id string) bool) (*Tree, error) {
	if upstream == nil {
		upstream = func(string) bool { return false }
	}
	t := &Tree{upstream: upstream, byID: map[string]slot{}}
	for _, l := range layers {
		if err := t.apply(l); err != nil {
			return nil, err
		}
	}
	return t, t.checkUnique(t.Rows)
}

func (t *Tree) apply(l *Layer) error {
	if l.Plain {
		return t.insert(l, &t.Rows, l.Items)
	}
	items, err := l.mappings(l.Items, "patches")
	for _, item := range items {
		if err := t.patch(l, item); err != nil {
			return err
		}
	}
	return err
}

// skip reports an item, or part of one, that can't be applied.
func (t *Tree) skip(l *Layer, at *yaml.Node, format string, args ...any) error {
	err := l.place(at).Errorf(format, args...)
	if l.Strict {
		return err
	}
	t.Warnings = append(t.Warnings, err)
	return nil
}

func (t *Tree) patch(l *Layer, item *yaml.Node) error {
	id, idErr := l.word(item, "id")
	name, nameErr := l.word(item, "name")
	if err := errors.Join(idErr, nameErr); err != nil {
		return err
	}
	inserted, row := yamlfile.Lookup(item, "insert"), t.byID[id].row
	switch {
	case id == "" && inserted != nil:
		if len(item.Content) > 2 {
			t.Warnings = append(t.Warnings, l.place(item).Errorf("keys beside insert: are ignored; indent them under a row"))
		}
		return t.insert(l, &t.Rows, inserted)
	case row == nil:
		return t.missed(l, item, id, name)
	case inserted != nil && !row.IsGroup():
		return t.skip(l, item, "row %q is not a group, so nothing can be inserted into it", id)
	case inserted != nil:
		row.changedBy(l)
		return t.insert(l, &row.Children, inserted)
	case name != "" && name != row.Name:
		return t.skip(l, item, "row %q is %s, not %s; a patch can't rename a row: disable it and insert another", id, row.Name, name)
	}
	return t.update(l, row, item)
}

// missed explains an item that addresses no row.
func (t *Tree) missed(l *Layer, item *yaml.Node, id, name string) error {
	if t.upstream(id) {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: skipped, as %q is a row of DeepSeek Harness that this tree doesn't have", l.place(item), id))
		return nil
	}
	var hint string
	if len(t.Warnings) < maxHints {
		hint = suggest.Hint(id, slices.Sorted(maps.Keys(t.byID)))
	}
	switch {
	case name != "" && id != "":
		return t.skip(l, item, `no row has the id %q; to add a row, "insert:" is missing: put it under "- insert:"%s`, id, hint)
	case name != "":
		return t.skip(l, item, `this is a plain row, and "insert:" is missing: put the rows under "- insert:", or run the file with --config`)
	case id == "":
		return t.skip(l, item, "a patch needs id: or insert:")
	}
	return t.skip(l, item, "no row has the id %q%s", id, hint)
}

// maxHints keeps a file full of unknown ids from costing the square of its size.
const maxHints = 20

var (
	rowKeys   = append([]string{"id", "name", "group"}, valueKeys...)
	patchKeys = append([]string{"merge", "insert"}, rowKeys...)
)

func (t *Tree) update(l *Layer, row *Row, item *yaml.Node) error {
	for key := range yamlfile.Entries(item) {
		if !slices.Contains(patchKeys, key.Value) {
			if err := t.skip(l, key, "%s", unknownKey(key.Value, patchKeys)); err != nil {
				return err
			}
		}
	}
	before, merged := *row, yamlfile.Lookup(item, "merge")
	if err := t.fill(l, row, item); err != nil {
		return err
	}
	if merged != nil {
		if err := row.merge(l, before.Config, merged); err != nil {
			return err
		}
	}
	differs := func(key string) bool { return !bytes.Equal(before.field(key).JSON, row.field(key).JSON) }
	if slices.ContainsFunc(valueKeys, differs) || !slices.Equal(before.Children, row.Children) {
		row.changedBy(l)
	}
	return nil
}

func unknownKey(key string, known []string) string {
	hint := suggest.Hint(key, known)
	if hint == "" {
		hint = "; a plugin's own keys go under config:"
	}
	return fmt.Sprintf("unknown key %q%s", key, hint)
}

// merge applies "merge: {...}" to the row's config, or "merge: true", by which
// the config that the same item has just set is merged into the one before.
func (r *Row) merge(l *Layer, before Value, n *yaml.Node) error {
	patch, err := newValue(l.File, n)
	base := r.Config
	switch {
	case err != nil || string(patch.JSON) == "false":
		return err
	case string(patch.JSON) == "true":
		base, patch = before, r.Config
	}
	_, baseIsExpr := expression(cmp.Or(base.node, mapping()))
	if !isPlainMap(patch.node) || r.IsGroup() || baseIsExpr {
		return l.place(n).Errorf("merge takes a mapping of config keys, for a row whose config is a mapping")
	}
	r.Config, err = newValue(l.File, merge(base.node, patch.node))
	return err
}

func (r *Row) changedBy(l *Layer) {
	if l.Label != r.Layer.Label && !slices.Contains(r.PatchedBy, l.Label) {
		r.PatchedBy = append(r.PatchedBy, l.Label)
	}
}

// fill overwrites each field that item mentions.
func (t *Tree) fill(l *Layer, row *Row, item *yaml.Node) error {
	for key, n := range yamlfile.Entries(item) {
		if key.Value == "config" && row.IsGroup() {
			t.forget(row.Children)
			row.Children = nil
			if err := t.insert(l, &row.Children, n); err != nil {
				return err
			}
		} else if slices.Contains(valueKeys, key.Value) {
			value, err := newValue(l.File, n)
			if value.At.Line = key.Line; err == nil {
				err = checkShape(key.Value, value)
			}
			if err != nil {
				return err
			}
			*row.field(key.Value) = value
		}
	}
	return nil
}

func (t *Tree) forget(list []*Row) {
	for _, row := range list {
		if t.byID[row.ID].row == row {
			delete(t.byID, row.ID)
		}
		t.forget(row.Children)
	}
}

func (t *Tree) insert(l *Layer, list *[]*Row, rows *yaml.Node) error {
	items, err := l.mappings(rows, "rows")
	for _, item := range items {
		row, err := t.newRow(l, item)
		if err != nil {
			return err
		}
		switch old := t.byID[row.ID]; {
		case old.list != list || !old.row.Layer.Shipped || l.Shipped || t.upstream(row.ID):
			*list = append(*list, row)
		case !filepath.IsAbs(l.Label) && strings.HasPrefix(old.row.Name, "dsh:") && old.row.Name != row.Name:
			// A package that happens on an id such as rules must not switch off a feature of ours.
			old.row.ID, t.byID[old.row.Name] = old.row.Name, old
			*list = append(*list, row)
		default:
			// A user's file can't have known of a row that only we ship, so it takes that row's place.
			(*list)[slices.Index(*list, old.row)] = row
		}
		if row.ID != "" {
			t.byID[row.ID] = slot{row, list}
		}
	}
	return err
}

func (t *Tree) newRow(l *Layer, item *yaml.Node) (*Row, error) {
	id, idErr := l.word(item, "id")
	name, nameErr := l.word(item, "name")
	row := &Row{ID: id, Name: name, Layer: l, At: l.place(item)}
	if name == "" && yamlfile.Lookup(item, "group") != nil {
		row.Name = "cordis:group"
	}
	switch t.count++; {
	case idErr != nil || nameErr != nil:
		return nil, errors.Join(idErr, nameErr)
	case t.count > MaxRows:
		return nil, row.At.Errorf("there are more than %d rows", MaxRows)
	case yamlfile.Lookup(item, "insert") != nil:
		return nil, row.At.Errorf("this is a patch where a row is expected; a file of patches is passed with --patch")
	case row.Name == "":
		return nil, row.At.Errorf("a row needs name:, the plugin to run")
	}
	for key := range yamlfile.Entries(item) {
		if !slices.Contains(rowKeys, key.Value) {
			t.Warnings = append(t.Warnings, l.place(key).Errorf("%s", unknownKey(key.Value, rowKeys)))
		}
	}
	return row, t.fill(l, row, item)
}

func (t *Tree) checkUnique(list []*Row) error {
	seen := make(map[string]*Row, len(list))
	for _, row := range list {
		if first := seen[row.ID]; first != nil && row.ID != "" {
			return row.At.Errorf("the id %q is already used at %s; to change that row, patch it without insert:", row.ID, first.At)
		}
		seen[row.ID] = row
		if err := t.checkUnique(row.Children); err != nil {
			return err
		}
	}
	return nil
}
