package promptfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/yamlfile"
)

// MaxBytes is the size of the largest skill or template.
const MaxBytes = 1 << 20

// Document is a file's front matter and the text after it.
type Document struct {
	Body   string
	fields map[string]jsontext.Value
}

// Split reads the YAML between two lines of --- at the top of text, if there is any.
func Split(path, text string) (Document, error) {
	trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
	first, rest, _ := strings.Cut(trimmed, "\n")
	if strings.TrimSpace(first) != "---" {
		return Document{Body: strings.TrimSpace(text)}, nil
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRightFunc(line, unicode.IsSpace) == "---" {
			// Empty lines stand for those above, so that errors give the file's line numbers.
			above := strings.Repeat("\n", strings.Count(text[:len(text)-len(rest)], "\n"))
			fields, err := parseFields(path, above+rest[:end])
			return Document{strings.TrimSpace(rest[end+len(line):]), fields}, err
		}
		end += len(line)
	}
	return Document{}, errors.New("the front matter has no closing ---")
}

func parseFields(path, matter string) (map[string]jsontext.Value, error) {
	node, err := yamlfile.Parse(path, []byte(matter))
	if err != nil {
		var again error
		if node, again = yamlfile.Parse(path, []byte(quoteProse(matter))); again != nil {
			return nil, err
		}
	}
	data, err := yamlfile.JSON(path, node)
	if err != nil {
		return nil, err
	}
	var written map[string]jsontext.Value
	if jsonx.Unmarshal(data, &written) != nil {
		return nil, yamlfile.Errorf(path, yamlfile.Value(node), "front matter is lines of the form key: value")
	}
	fields := map[string]jsontext.Value{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		fields[plainKey(key)] = written[key]
	}
	return fields, nil
}

var proseLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^(description|when.?to.?use|argument.?hint|allowed.?tools):[\pZ\t]+([^\s|>].*(?:\n[ \t]+\S.*)*)`)
})

// quoteProse makes strings of values that people leave bare although YAML
// forbids it, as in "description: Use when: ..." and "argument-hint: [a] [b]".
func quoteProse(matter string) string {
	return proseLine().ReplaceAllStringFunc(matter, func(entry string) string {
		key, value, _ := strings.Cut(entry, ":")
		if _, err := yamlfile.Parse("", []byte(entry)); err == nil {
			return entry
		}
		return key + ": " + string(jsonx.AppendString(nil, strings.Join(strings.Fields(value), " ")))
	})
}

// plainKey makes when_to_use, when-to-use and whenToUse one key.
func plainKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "-", ""), "_", ""))
}

// JSON returns a field, or nil.
func (d Document) JSON(key string) jsontext.Value { return d.fields[plainKey(key)] }

// Text returns a field as one line. A list, such as [file], reads as it was written.
func (d Document) Text(key string) string {
	var value any
	if jsonx.Unmarshal(d.JSON(key), &value) != nil || value == nil {
		return ""
	}
	return strings.Join(strings.Fields(fmt.Sprint(value)), " ")
}

// Flag returns a field that says yes or no.
func (d Document) Flag(key string, absent bool) (bool, error) {
	switch text := d.Text(key); strings.ToLower(text) {
	case "":
		return absent, nil
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return false, fmt.Errorf("%s must be true or false, not %q", key, text)
	}
}

// Description is the field of that name, or else the body's first line.
func (d Document) Description() string {
	first, _, _ := strings.Cut(d.Body, "\n")
	return cmp.Or(d.Text("description"), cut.Head(strings.Join(strings.Fields(strings.TrimLeft(first, "#")), " "), 200))
}

// Name turns a title or a file's name into what can be typed after a slash.
func Name(title string) string { return strings.ToLower(strings.Join(strings.Fields(title), "-")) }
