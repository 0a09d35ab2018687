// Package schema derives JSON Schemas from Go types and checks input against
// them. Every tool's schema is derived at every start and sent with every
// request, so this covers only what struct tags can say and writes it tersely.
package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// Schema describes one Go type.
type Schema struct {
	kind        string // empty for any value
	description string
	enum        []string
	items       *Schema
	values      *Schema // of a map
	properties  []property
}

type property struct {
	name     string
	required bool
	*Schema
}

// For describes T. A field is required unless its json tag says omitzero or
// omitempty; the tag jsonschema describes it and the tag enum lists its values.
func For[T any]() *Schema { return Of(reflect.TypeFor[T]()) }

// Of is [For] of a reflected type.
func Of(t reflect.Type) *Schema { return derive(t, nil) }

func derive(t reflect.Type, enclosing []reflect.Type) *Schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[jsontext.Value](), slices.Contains(enclosing, t):
		return &Schema{}
	case kind == reflect.Pointer:
		return derive(t.Elem(), enclosing)
	case kind == reflect.String:
		return &Schema{kind: "string"}
	case kind == reflect.Bool:
		return &Schema{kind: "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return &Schema{kind: "integer"}
	case kind == reflect.Float32, kind == reflect.Float64:
		return &Schema{kind: "number"}
	case kind == reflect.Slice, kind == reflect.Array:
		return &Schema{kind: "array", items: derive(t.Elem(), enclosing)}
	case kind == reflect.Map:
		return &Schema{kind: "object", values: derive(valueType(t), append(enclosing, t))}
	case kind == reflect.Struct:
		return &Schema{kind: "object", properties: fields(t, append(enclosing, t))}
	}
	return &Schema{}
}

// valueType is the type of a map's values. A map that keeps them undecoded can name it with a method.
func valueType(t reflect.Type) reflect.Type {
	if deferred, ok := reflect.Zero(t).Interface().(interface{ ValueType() reflect.Type }); ok {
		return deferred.ValueType()
	}
	return t.Elem()
}

func fields(t reflect.Type, enclosing []reflect.Type) []property {
	properties := []property{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		s := derive(field.Type, enclosing)
		if name == "" && (field.Anonymous || options == "embed") {
			properties = append(properties, s.properties...)
			continue
		}
		if name == "" {
			name = field.Name
		}
		s.description = field.Tag.Get("jsonschema")
		if values := field.Tag.Get("enum"); values != "" {
			s.enum = strings.Split(values, ",")
		}
		properties = append(properties, property{name, !strings.Contains(options, "omit"), s})
	}
	return properties
}

// JSON is the schema's text.
func (s *Schema) JSON() jsontext.Value { return s.appendJSON(nil) }

func (s *Schema) appendJSON(out []byte) []byte {
	key := func(name string) {
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		out = append(jsonx.AppendString(out, name), ':')
	}
	text := func(name, value string) {
		if value != "" {
			key(name)
			out = jsonx.AppendString(out, value)
		}
	}
	list := func(name string, values []string) {
		if len(values) > 0 {
			key(name)
			out = append(out, jsonx.Must(values)...)
		}
	}
	out = append(out, '{')
	text("type", s.kind)
	text("description", s.description)
	list("enum", s.enum)
	if s.items != nil {
		key("items")
		out = s.items.appendJSON(out)
	}
	if s.properties != nil {
		key("properties")
		out = append(out, '{')
		var required []string
		for _, p := range s.properties {
			key(p.name)
			out = p.appendJSON(out)
			if p.required {
				required = append(required, p.name)
			}
		}
		out = append(out, '}')
		list("required", required)
	}
	return append(out, '}')
}

// Decode checks data and decodes it onto target, a pointer to the schema's type.
func (s *Schema) Decode(data jsontext.Value, target any) error {
	if s.kind == "object" && data.Kind() != '{' {
		return errors.New("expected one whole, valid JSON object")
	}
	if err := jsonx.Unmarshal(data, target); err != nil {
		return err
	}
	return s.check(data, "")
}

// check covers what decoding does not: required fields and listed values.
func (s *Schema) check(data jsontext.Value, path string) error {
	switch {
	case s.enum != nil:
		var value string
		if jsonx.Unmarshal(data, &value) == nil && !slices.Contains(s.enum, value) {
			return fmt.Errorf("%s: %s is not one of %s", path[1:], data, strings.Join(s.enum, ", "))
		}
	case s.items != nil:
		var items []jsontext.Value
		_ = jsonx.Unmarshal(data, &items) // decoding has already checked the shape
		for i, item := range items {
			if err := s.items.check(item, fmt.Sprintf("%s.%d", path, i)); err != nil {
				return err
			}
		}
	case len(s.properties) > 0:
		return s.checkProperties(data, path)
	}
	return nil
}

func (s *Schema) checkProperties(data jsontext.Value, path string) error {
	var members map[string]jsontext.Value
	_ = jsonx.Unmarshal(data, &members) // decoding has already checked the shape
	for _, p := range s.properties {
		member, path := members[p.name], path+"."+p.name
		// Some models fill every optional field, with null or an empty string.
		absent := member == nil || member.Kind() == 'n' || !p.required && string(member) == `""`
		if absent && p.required {
			return fmt.Errorf("%s is required", path[1:])
		}
		if !absent {
			if err := p.check(member, path); err != nil {
				return err
			}
		}
	}
	return nil
}
