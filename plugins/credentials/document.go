package credentials

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/livefile"
	"github.com/dsh/dsh/internal/yamlfile"
)

// document is one version of the file. Its errors name lines and never quote
// them: even a key may be a secret that was pasted in the wrong place.
type document struct {
	path      string
	versioned bool // "version: 1" with refs and records, rather than a flat map of refs
	refs      map[string]string
	records   map[string]jsontext.Value
}

func parse(path string, content livefile.Content) (*document, error) {
	d := &document{path: path, refs: map[string]string{}, records: map[string]jsontext.Value{}}
	if len(content.Data) == 0 {
		return d, nil
	}
	if mode := content.Mode.Perm(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("%s is open to other users (mode %03o); run: chmod 600 %q", path, mode, path)
	}
	root, err := yamlfile.Parse(path, content.Data)
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok && strings.Contains(fault.Message, "anchor") {
		fault.Message = "quote a value that begins with *" // the parser's message repeats the value
	}
	if err != nil {
		return nil, err
	}
	version := yamlfile.Lookup(root, "version")
	if d.versioned = version != nil; !d.versioned {
		return d, d.each(root, d.addRef)
	}
	if version.Value != "1" {
		return nil, yamlfile.Errorf(path, version, "only version 1 can be read")
	}
	return d, d.each(root, func(key, value *yaml.Node) error {
		switch key.Value {
		case "version":
			return nil
		case "refs":
			return d.each(value, d.addRef)
		case "records":
			return d.each(value, d.addRecord)
		}
		return errors.New("expected version, refs or records; a name with its secret goes indented under refs")
	})
}

// each visits a mapping's entries and adds the line to an error that has none.
func (d *document) each(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if yamlfile.IsNull(mapping) {
		return nil
	}
	if mapping = yamlfile.Value(mapping); mapping.Kind != yaml.MappingNode {
		return yamlfile.Errorf(d.path, mapping, "expected lines of the form \"NAME: value\"")
	}
	for entry := range slices.Chunk(mapping.Content, 2) {
		err := visit(yamlfile.Value(entry[0]), yamlfile.Value(entry[1]))
		if _, placed := errors.AsType[*yamlfile.Error](err); placed {
			return err
		}
		if err != nil {
			return yamlfile.Errorf(d.path, entry[0], "%v", err)
		}
	}
	return nil
}

func (d *document) addRef(key, value *yaml.Node) error {
	if err := checkRef(key.Value); err != nil {
		return err
	}
	if value.Kind == yaml.ScalarNode && value.Value == "" {
		return errors.New("the secret is empty; fill it in or remove the line")
	}
	if text, err := yamlfile.JSON(d.path, value); err != nil || text.Kind() != '"' {
		return errors.New("the secret must be text; put it in quotes")
	}
	d.refs[key.Value] = value.Value
	return nil
}

func (d *document) addRecord(key, value *yaml.Node) error {
	if err := checkKey(key.Value); err != nil {
		return err
	}
	text, err := yamlfile.JSON(d.path, value)
	var record settings.Record
	if err != nil || jsonx.Strict(text, &record) != nil {
		return errors.New("a record is {kind: api-key, key, env} or {kind: grant, payload}")
	}
	d.records[key.Value] = text
	return checkRecord(&record)
}

// record returns a copy of a stored record, or nil.
func (d *document) record(key string) *settings.Record {
	record, _ := jsonx.Convert[*settings.Record](d.records[key]) // parse has decoded it before
	return record
}

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	digits = "0123456789"
)

func checkRef(ref string) error {
	if !spelled(strings.ToLower(ref), lower+"_", digits) {
		return errors.New("a credential's name is letters, digits and underscores, such as DEEPSEEK_API_KEY")
	}
	return nil
}

func checkKey(key string) error {
	if owner, id, _ := strings.Cut(key, "/"); !spelled(owner, lower, digits+"-") || !spelled(id, lower, digits+"-") {
		return errors.New("a record's key is <owner>/<id>, each in lower-case letters, digits and dashes")
	}
	return nil
}

// spelled reports whether name begins with one of first and goes on with those or with later.
func spelled(name, first, later string) bool {
	return name != "" && strings.Contains(first, name[:1]) && strings.Trim(name, first+later) == ""
}

func checkRecord(r *settings.Record) error {
	switch {
	case r.Kind == settings.KindGrant && (len(r.Payload) == 0 || r.Key != "" || r.Env != nil):
		return errors.New("a grant has a payload and nothing else")
	case r.Kind == settings.KindAPIKey && len(r.Payload) > 0:
		return errors.New("an api-key record has no payload")
	case r.Kind != settings.KindGrant && r.Kind != settings.KindAPIKey:
		return errors.New("a record's kind is api-key or grant")
	}
	for name, value := range r.Env {
		if checkRef(name) != nil || value == "" {
			return errors.New("a record's env maps names of variables to text that is not empty")
		}
	}
	return nil
}
