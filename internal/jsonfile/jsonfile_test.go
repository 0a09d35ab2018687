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
	for _, data := range []string{clean, "\ufeff" + clean, "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"} {
		var got sample
		if err := Decode("f.json", []byte(data), &got); err != nil || got.Name != "x" {
			t.Errorf("%q gave %v, %v", data, got, err)
		}
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for _, data := range []string{"{\n\"name\": 3}", "{\n// note\n}", "{\n\u00a0\"name\": \"x\"}", "{\n\"name\""} {
		if err := Decode("f.json", []byte(data), new(sample)); err == nil || !strings.HasPrefix(err.Error(), "f.json:2: ") {
			t.Errorf("%q gave %v", data, err)
		}
	}
}
