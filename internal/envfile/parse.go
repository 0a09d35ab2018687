package envfile

import (
	"fmt"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse reads Node's dotenv syntax. Go's dotenv libraries follow Ruby's, which
// expands $NAME and so would change a key that contains a dollar sign.
// An error begins with a line number and never quotes the file.
func parse(data []byte) (map[string]string, error) {
	data, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("1: %w", err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if before, _, found := strings.Cut(text, "\x00"); found {
		return nil, fmt.Errorf("%d: this is not text; save the file as UTF-8", 1+strings.Count(before, "\n"))
	}
	values := map[string]string{}
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		left, right, assigns := strings.Cut(line, "=")
		if name := nameIn(left); assigns && name != "" {
			right = strings.TrimLeftFunc(right, unicode.IsSpace)
			values[name], rest = cutValue(text[len(line)-len(right):])
		}
		text = rest
	}
	return values, nil
}

// nameIn returns the name that stands before an equals sign, or "" if this is
// a comment or prose.
func nameIn(left string) string {
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || strings.ContainsFunc(words[0], foreignToNames) {
		return ""
	}
	return words[0]
}

func foreignToNames(r rune) bool { return r <= ' ' || r > '~' || r == '#' }

// cutValue splits text into the value at its start and the lines after that.
func cutValue(text string) (value, rest string) {
	if text != "" && strings.Contains("\"'`", text[:1]) {
		if value, after, closed := strings.Cut(text[1:], text[:1]); closed {
			if text[0] == '"' {
				value = strings.ReplaceAll(value, `\n`, "\n")
			}
			_, rest, _ = strings.Cut(after, "\n")
			return value, rest
		}
	}
	value, rest, _ = strings.Cut(text, "\n")
	value, _, _ = strings.Cut(value, "#")
	return strings.TrimSpace(value), rest
}
