package yamledit

import (
	"flag"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/yamlfile"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	m.Run()
}

func TestSet(t *testing.T) {
	const odd = "# top\n\nother:   {a: 'x',   b: !!js f()}  # theirs\n\n"
	for name, c := range map[string]struct{ before, path, value, after string }{
		"new file":     {"", "a", `{"b":"1","c":[true]}`, "a:\n  b: \"1\"\n  c:\n    - true\n"},
		"comment only": {"# nothing yet", "a", `1`, "# nothing yet\na: 1\n"},
		"one value": {
			odd + "a:\n    # why\n    b: old # note\n\n    c: 'kept'\n# end\n", "a", `{"c":"kept","b":"new"}`,
			odd + "a:\n    # why\n    b: new # note\n\n    c: 'kept'\n# end\n",
		},
		"add and remove": {"a:\n    b: 1\n    c: 2\n\n# next\nd: 1\n", "a", `{"c":2,"e":3}`, "a:\n    c: 2\n    e: 3\n\n# next\nd: 1\n"},
		"CRLF":           {"a:\r\n  b: 1\r\n", "a.c.d", `2`, "a:\r\n  b: 1\r\n  c:\r\n    d: 2\r\n"},
		"flow entry":     {"# head\na: {b: 1} # note\n# foot\n", "a.c", `2`, "# head\na: {b: 1, c: 2} # note\n# foot\n"},
		"list":           {"a:\n  - x # first\n  - z # last\n# foot\n", "a", `["x","w","z"]`, "a:\n  - x # first\n  - w\n  - z # last\n# foot\n"},
		"last key":       {"# mine\na: 1\n", "a", "", "# mine\n"},
		"emptied":        {"a:\n  b: 1\nc: 2\n", "a.b", "", "a: {}\nc: 2\n"},
		"shared anchor":  {"# mine\na: &x\n  b: 1\nc: *x\n", "a.b", `2`, "# mine\na:\n  b: 2\nc:\n  b: 1\n"},
		"flow file":      {"# mine\n{a: 1}\n", "b", `2`, "# mine\n{a: 1, b: 2}\n"},
		"UTF-16":         {"\xff\xfea\x00:\x00 \x001\x00", "b", `2`, "a: 1\nb: 2\n"},
		"hash in text":   {"a: |\n  x\n  # y\nb: 1\n", "a", `"z"`, "a: z\nb: 1\n"},
	} {
		var value jsontext.Value
		if c.value != "" {
			value = jsontext.Value(c.value)
		}
		got, err := Set("f", []byte(c.before), strings.Split(c.path, "."), value)
		if err != nil || strings.ReplaceAll(string(got), "'", `"`) != strings.ReplaceAll(c.after, "'", `"`) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.after)
		}
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "null", "1", "0o7", "<<", "a: b", "x\n# y\n", " x\n", "\n", "- a", "é\u00a0"}))
	options := []*rapid.Generator[any]{text.AsAny(), rapid.Bool().AsAny(), rapid.Float64Range(-1e30, 1e30).AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		inner := anyValue(depth - 1)
		options = append(options, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(text, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(options...)
}

func TestAnyValueSurvivesLaterEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, want := []byte("# mine\n"), map[string]any{}
		for range 4 {
			key := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
			want[key] = anyValue(2).Draw(t, "value")
			var err error
			if text, err = Set("f", text, []string{key}, jsonx.Must(want[key])); err != nil {
				t.Fatal(err)
			}
		}
		doc, err := yamlfile.Parse("f", text)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := yamlfile.JSON("f", doc)
		got, _ := jsonx.Convert[map[string]any](data)
		plain, _ := jsonx.Convert[map[string]any](jsonx.Must(want))
		if !reflect.DeepEqual(got, plain) || !strings.HasPrefix(string(text), "# mine\n") {
			t.Fatalf("wrote %q for %v", text, want)
		}
	})
}
