package yamlfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dsh/dsh/internal/yamlfile"
)

func toJSON(text string) (string, error) {
	doc, err := yamlfile.Parse("f.yml", []byte(text))
	if err != nil {
		return "", err
	}
	value, err := yamlfile.JSON("f.yml", doc)
	return string(value), err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# note\nrows:\n  - id: é # why\nmap:\n  text: |\n    one\n    two\n"
	const want = `{"rows":[{"id":"é"}],"map":{"text":"one\ntwo\n"}}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":        clean,
		"bom":          "\ufeff" + clean,
		"utf-16":       utf16,
		"crlf":         strings.ReplaceAll(clean, "\n", "\r\n"),
		"tabs":         strings.ReplaceAll(clean, "  ", "\t"),
		"nbsp":         strings.ReplaceAll(clean, " ", "\u00a0"),
		"nbsp indents": strings.ReplaceAll(clean, "  ", "\u00a0\u00a0"),
		"markers":      "---\n" + clean + "---\n",
	} {
		if got, err := toJSON(text); got != want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestTabsAreReadWhenTheirWidthCannotMatter(t *testing.T) {
	for _, text := range []string{
		"- id: a\n\tconfig:\n\t\tb: 1\n", "-\tid: a\n\tconfig:\n\t\tb: 1\n", "- id: a\r\n\tconfig:\r\n\t  b: 1\r\n",
	} {
		if got, err := toJSON(text); got != `[{"id":"a","config":{"b":1}}]` || err != nil {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestOnlyJSONTypes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   `null`,
		"# nothing yet\n":                    `null`,
		"[yes, on, 2001-01-01, 1_000, '1']":  `["yes","on","2001-01-01","1_000","1"]`,
		"[017, 0x1F, 0o17, 1e3, .5, -0.25]":  `[17,31,15,1000,0.5,-0.25]`,
		"[True, false, ~, null, !!str 1]":    `[true,false,null,null,"1"]`,
		"{a: &x {b: 1}, <<: *x, 2: }":        `{"a":{"b":1},"<<":{"b":1},"2":null}`,
		"a: 10\u00a0km\nb: \"x:\u00a0y\"":    "{\"a\":\"10\u00a0km\",\"b\":\"x:\u00a0y\"}",
		"{\n\t\"a\": \"\\ud83d\\ude00\\/\"}": `{"a":"😀/"}`,
	} {
		if got, err := toJSON(text); got != want || err != nil {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for text, want := range map[string]string{
		"a: 1\nb: c: d\n":                        "f.yml:2: mapping values",
		"a: 1\n\na: 2\n":                         `f.yml:3: the key "a" is already set on line 1`,
		"a: 1\nb: caf\xe9\n":                     "f.yml:2: this is not UTF-8",
		"a: 1\nb: \x01\n":                        "f.yml:2: control characters",
		"a: 1\n---\nb: 2\n":                      "f.yml:2: a second document",
		"a: 1\nb: !!js 1\n":                      "f.yml:2: the tag !!js",
		"a:\n    b:\n      c: 1\n\td: 2\n":       "indent with spaces, not tabs",
		"- a:\n\tb: 2\n":                         "indent with spaces, not tabs",
		"- a: 1\n\tb: |\n\t\tx:\n\t\t\ty\n":      "indent with spaces, not tabs",
		"é: @scope/name\n":                       "put quotes around a value that begins with @",
		"```yaml\na: 1\n```\n":                   "remove the Markdown fence",
		"a: .inf\n":                              "f.yml:1: .inf is not a finite",
		"a: {{name}}\n":                          "f.yml:1: a key must be plain",
		"a: &a [*a]\n":                           "f.yml:1: the alias *a is inside",
		bomb:                                     "aliases expand",
		strings.Repeat("[", 5000):                "depth",
		strings.Repeat("#", yamlfile.MaxBytes+1): "f.yml: it is larger than the limit of 4 MiB",
	} {
		if _, err := toJSON(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func TestMissingFile(t *testing.T) {
	if _, err := yamlfile.Read(filepath.Join(t.TempDir(), "none.yml")); !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
}
