// Package jsonfile decodes JSON files that people write, however their editor
// saved them, and names the file and line of a fault.
package jsonfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/textfile"
)

// Decode lays a file's contents onto v, passing over unknown keys. A blank file leaves v as it is.
func Decode(name string, data []byte, v any) error {
	document, err := textfile.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text := document.Text
	if strings.TrimSpace(text) == "" {
		return nil
	}
	line := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	err = json.Unmarshal([]byte(text), v, jsonx.Options)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s:%d: not valid JSON: %w", name, line(fault.ByteOffset), fault.Err)
	}
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s:%d: %w", name, line(fault.ByteOffset), jsonx.Unmarshal([]byte(text), v)) // for its wording
	}
	return err
}
