package rowset

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/yamlfile"
)

// FuzzPatches holds any patch to an error that names its file, or to rows whose dump reads back as the same rows.
func FuzzPatches(f *testing.F) {
	const rows = "- insert:\n  - {id: a, name: x, config: {n: 1}}\n  - {id: g, name: 'cordis:group', group: true, config: [{id: b, name: y}]}\n"
	f.Add("- id: a\n  config: &c {k: [1, !!js 'a + 1', ~]}\n- id: b\n  config: *c\n  disabled: true\n")
	f.Add("\uFEFF- id: g\r\n\tinsert:\r\n\t\t- name: z\r\n")
	f.Add("- insert:\n  - id: c\n    name: z\n    inject: [s]\n    isolate: {s: true}\n    config: |\n      text\n")
	f.Fuzz(func(t *testing.T, patch string) {
		tree, err := composeTexts(false, rows, patch)
		if err != nil {
			if !strings.Contains(err.Error(), "fuzzed.yml") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		dump, err := tree.Dump()
		if err != nil {
			t.Fatal(err)
		}
		again, err := composeTexts(true, string(dump))
		if err != nil {
			t.Fatalf("the dump does not load: %v\n%s", err, dump)
		}
		if got, want := essence(again.Rows), essence(tree.Rows); got != want {
			t.Fatalf("the dump gives %s, not %s\n%s", got, want, dump)
		}
	})
}

func composeTexts(plain bool, texts ...string) (*Tree, error) {
	var layers []*Layer
	for _, text := range texts {
		doc, err := yamlfile.Parse("fuzzed.yml", []byte(text))
		if err != nil {
			return nil, err
		}
		layers = append(layers, &Layer{Label: "fuzzed.yml", File: "fuzzed.yml", Items: doc, Plain: plain})
	}
	return Compose(layers, nil)
}

func essence(rows []*Row) (text string) {
	for _, r := range rows {
		config := string(r.Config.JSON)
		if r.IsGroup() {
			config = essence(r.Children)
		}
		text += "(" + strings.Join([]string{r.ID, r.Name, config, string(r.Disabled.JSON), string(r.Inject.JSON)}, " ") + ")"
	}
	return text
}
