package transcript

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// Portable replaces the ids of another model's calls if they are longer or odder than all servers allow.
func Portable(calls []Call) []Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if len(call.ID) > 40 || PlainName(call.ID) != call.ID {
			calls[i].ID = fmt.Sprintf("call_%.12x", sha256.Sum256([]byte(call.ID)))
		}
	}
	return calls
}

// Arguments returns the text of a JSON object. Many servers parse the
// arguments of past calls, and would refuse the whole history for one bad call.
func (c Call) Arguments() string {
	switch arguments := c.Block.Arguments; {
	case IsObject(arguments):
		return arguments
	case strings.TrimSpace(arguments) == "":
		return "{}"
	default:
		return string(jsonx.Must(map[string]string{"invalid_json": arguments}))
	}
}

// IsObject reports whether text is a JSON object.
func IsObject(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '{' && value.IsValid(jsonx.Options)
}

// PlainName makes any name fit the pattern that servers hold past calls to.
func PlainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), 128)], "unnamed")
}
