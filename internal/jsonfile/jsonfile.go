// Package jsonfile decodes JSON files that people write, however their editor
// saved them, and names the file and line of a fault.
package jsonfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/textfile"
)

const nbsp = "\u00a0"

// ReadManifest is [Decode] for the package.json at path. Like Node, it puts up with
// bytes that aren't UTF-8, as in an author's name. A missing file gives an error that matches fs.ErrNotExist.
func ReadManifest(path string, v any) error {
	data, err := bounded.File(path, bounded.Config)
	if err != nil {
		return err
	}
	if document, err := textfile.Decode(data); err == nil {
		data = []byte(textfile.Valid(document.Text))
	}
	return Decode(path, data, v)
}

// DecodeCommands is [Decode] for a file of commands. There a non-breaking space is
// a space in strings too, as it comes of pasting; the escape \u00a0 gives a real one.
func DecodeCommands(name string, data []byte, v any) error {
	if document, err := textfile.Decode(data); err == nil {
		data = []byte(strings.ReplaceAll(document.Text, nbsp, " "))
	}
	return Decode(name, data, v)
}

// Decode lays a file's contents onto v, passing over unknown keys. A blank file leaves v as it is.
func Decode(name string, data []byte, v any) error {
	document, err := textfile.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: this is not UTF-8 text; save the file as UTF-8", name)
	}
	text := document.Text
	if strings.TrimSpace(text) == "" {
		return nil
	}
	if err := textfile.CheckUTF8(text); err != nil {
		return fmt.Errorf("%s:%w", name, err)
	}
	// Non-breaking spaces are text, unless the file has them where its structure needs spaces.
	if strings.Contains(text, nbsp) && !jsontext.Value(text).IsValid(jsonx.Options) {
		text = strings.ReplaceAll(text, nbsp, " ")
	}
	line := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	err = json.Unmarshal([]byte(text), v, jsonx.Options)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s:%d: not valid JSON: %w%s", name, line(fault.ByteOffset), fault.Err, advice(text[min(int(fault.ByteOffset), len(text)):]))
	}
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s:%d: %w", name, line(fault.ByteOffset), jsonx.Unmarshal([]byte(text), v)) // for its wording
	}
	return err
}

// advice names the usual causes of a syntax error at the start of rest, which the parser's words don't.
func advice(rest string) string {
	begins := func(text string, starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
	}
	switch {
	case begins(rest, "//", "/*", "#"):
		return "; JSON has no comments"
	case begins(rest, "```"):
		return "; remove the Markdown fence"
	case begins(rest, "'", "“", "”", "‘", "’"):
		return `; use straight double quotes (")`
	case begins(rest, ",") && begins(strings.TrimSpace(rest[1:]), "}", "]"):
		return "; remove the comma after the last item"
	case begins(rest, `\`):
		return `; write each \ of a path as \\`
	}
	return ""
}
