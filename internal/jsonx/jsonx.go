// Package jsonx fixes the JSON options that the whole product uses and words
// decoding errors for people.
package jsonx

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Options reads what JavaScript reads (repeated keys, lone surrogates), writes
// bytes that aren't UTF-8 as U+FFFD, and sorts map keys so that equal values
// give equal bytes.
var Options = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	json.Deterministic(true),
)

// Marshal encodes v.
func Marshal(v any) (jsontext.Value, error) { return json.Marshal(v, Options) }

// Indented encodes v as a file for people holds it: indented, with a line feed at the end.
func Indented(v any) ([]byte, error) {
	text, err := json.Marshal(v, Options, jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// Must encodes a value whose type is known to be encodable.
func Must(v any) jsontext.Value {
	data, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Unmarshal decodes data onto v, passing over unknown keys.
func Unmarshal(data []byte, v any) error { return explain(json.Unmarshal(data, v, Options)) }

// UnmarshalWith is [Unmarshal] with further options.
func UnmarshalWith(data []byte, v any, options json.Options) error {
	return explain(json.Unmarshal(data, v, Options, options))
}

// Strict decodes data onto v and refuses unknown keys.
func Strict(data []byte, v any) error { return UnmarshalWith(data, v, json.RejectUnknownMembers(true)) }

// Convert gives v as a T, by way of JSON unless it already is one.
func Convert[T any](v any) (T, error) {
	if same, ok := v.(T); ok {
		return same, nil
	}
	var out T
	data, err := Marshal(v)
	if err == nil {
		err = Unmarshal(data, &out)
	}
	return out, err
}

// AppendString appends text as a JSON string.
func AppendString(dst []byte, text string) []byte {
	// The only error reports bytes that were replaced with U+FFFD.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// explain rewords a mismatch between JSON and a Go type without naming Go.
func explain(err error) error {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	path := strings.ReplaceAll(strings.TrimPrefix(string(mismatch.JSONPointer), "/"), "/", ".")
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("unknown key %q", path)
	}
	if path != "" {
		path += ": "
	}
	switch {
	case len(mismatch.JSONValue) > 0 && mismatch.JSONKind == '0':
		return fmt.Errorf("%sexpected %s, got %s", path, expected(mismatch.GoType), mismatch.JSONValue)
	case mismatch.Err != nil:
		return fmt.Errorf("%s%w", path, mismatch.Err)
	}
	return fmt.Errorf("%sexpected %s, got %s", path, expected(mismatch.GoType), found(mismatch.JSONKind))
}

func expected(t reflect.Type) string {
	if t == nil {
		return "another value"
	}
	switch kind := t.Kind(); {
	case kind == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case kind == reflect.Pointer:
		return expected(t.Elem())
	case kind == reflect.Bool:
		return "true or false"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "a whole number"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "a number"
	case kind == reflect.Slice || kind == reflect.Array:
		return "a list"
	}
	return "a map"
}

func found(kind jsontext.Kind) string {
	switch kind {
	case '"':
		return "a string"
	case '0':
		return "a number"
	case '[':
		return "a list"
	case '{':
		return "a map"
	}
	return kind.String()
}
