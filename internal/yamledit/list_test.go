package yamledit_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/yamledit"
)

func TestListEditsKeepAllElse(t *testing.T) {
	const list = "# top\n- id: a  # first\n  merge:\n    x: !!js f()\n\n# about b\n- {id: b}\n"
	add := func(data []byte) ([]byte, error) { return yamledit.Append("f", data, []byte(`{"id":"c"}`)) }
	set := func(data []byte) ([]byte, error) {
		return yamledit.SetInItem("f", data, 0, []string{"merge", "z"}, []byte("null"))
	}
	remove := func(data []byte) ([]byte, error) { return yamledit.Remove("f", data, 0) }
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	withZ := strings.Replace(list, "f()\n", "f()\n    z: null\n", 1)
	for name, test := range map[string]struct {
		edit       func([]byte) ([]byte, error)
		from, want string
	}{
		"append":             {add, list, list + "- id: c\n"},
		"append to nothing":  {add, "# only", "# only\n- id: c\n"},
		"append to []":       {add, "# top\n[]\n", "# top\n- id: c\n"},
		"append indented":    {add, "  - id: a", "  - id: a\n  - id: c\n"},
		"append with CRLF":   {add, crlf(list), crlf(list + "- id: c\n")},
		"append to one line": {add, "[{id: a}]\n", "[{id: a}, {id: c}]\n"},
		"set":                {set, list, withZ},
		"set with CRLF":      {set, crlf(list), crlf(withZ)},
		"remove":             {remove, list, "# top\n\n# about b\n- {id: b}\n"},
		"remove the last":    {remove, "# top\n- id: a\n", "# top\n[]\n"},
	} {
		if got, err := test.edit([]byte(test.from)); err != nil || string(got) != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
	if _, err := add([]byte("a: 1\n")); err == nil || !strings.Contains(err.Error(), "f:1") {
		t.Errorf("a map gave %v", err)
	}
}
