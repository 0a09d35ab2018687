package jsonfile

import (
	"strings"
	"testing"
)

type sample struct {
	Name string `json:"name"`
}

func TestReadsWhatEditorsSave(t *testing.T) {
	const clean = "{\r\n\t\"name\": \"x\"}\r\n"
	for _, data := range []string{clean, "\ufeff" + clean, "{\u00a0\"name\":\u00a0\"x\"}", "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"} {
		var got sample
		if err := Decode("f.json", []byte(data), &got); err != nil || got.Name != "x" {
			t.Errorf("%q gave %v, %v", data, got, err)
		}
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for data, cause := range map[string]string{
		"{\n\"name\": 3}":           "name",
		"{\n\"name\"":               "unexpected EOF",
		"\n// only a note\n":        "JSON has no comments",
		"{\n\"name\": \"x\",\n}":    "remove the comma",
		"{\n“name”: “x”}":           "straight double quotes",
		"\n```json\n{}\n```":        "Markdown fence",
		"{\n\"name\": \"C:\\dsh\"}": `as \\`,
		"{\n\"name\": \"caf\xe9\"}": "save the file as UTF-8",
	} {
		if err := Decode("f.json", []byte(data), new(sample)); err == nil || !strings.HasPrefix(err.Error(), "f.json:2: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v", data, err)
		}
	}
}

func TestANonBreakingSpaceInAStringStays(t *testing.T) {
	var got sample
	if err := Decode("f.json", []byte("{\"name\": \"a\u00a0b\"}"), &got); err != nil || got.Name != "a\u00a0b" {
		t.Error(got, err)
	}
}
