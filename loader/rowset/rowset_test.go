package rowset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dsh/dsh/internal/yamlfile"
	"github.com/dsh/dsh/loader/rowset"
)

const base = `
- insert:
    - {id: tool-bash, name: bash, config: {limits: {time: 1, size: 2}, list: [a, b], keep: yes}}
    - {id: ours, name: extra}
    - {id: team, name: 'cordis:group', group: true, config: [{id: inner, name: x}]}
`

func layer(t *testing.T, label, text string) *rowset.Layer {
	t.Helper()
	doc, err := yamlfile.Parse(label, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return &rowset.Layer{Label: label, File: label, Items: doc}
}

func compose(t *testing.T, strict bool, patches ...string) (*rowset.Tree, error) {
	t.Helper()
	layers := []*rowset.Layer{layer(t, "base", base)}
	layers[0].Shipped = true
	for i, patch := range patches {
		layers = append(layers, layer(t, fmt.Sprint("p", i), patch))
		layers[i+1].Strict = strict
	}
	return rowset.Compose(layers, func(id string) bool { return id == "hmr" || id == "tool-bash" })
}

func TestConfigIsReplacedUnlessMerged(t *testing.T) {
	for patch, want := range map[string]string{
		"- {id: tool-bash, config: {list: [c]}}":                               `{"list":["c"]}`,
		"- {id: tool-bash, config: }":                                          ``,
		"- {id: tool-bash, merge: {limits: {time: 9}, list: [c], keep: null}}": `{"limits":{"time":9,"size":2},"list":["c"]}`,
		"- {id: tool-bash, merge: true, config: {limits: !!js f(), list: ~}}":  `{"limits":{"__jsExpr":"f()"},"keep":"yes"}`,
		"- {id: tool-bash, name: bash, config: {a: 1}, merge: {b: {c: 2}}}":    `{"a":1,"b":{"c":2}}`,
	} {
		tree, err := compose(t, true, patch)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(tree.Rows[0].Config.JSON); got != want {
			t.Errorf("%s: got %s", patch, got)
		}
	}
}

func TestItemsThatMissAreErrorsOnlyInStrictLayers(t *testing.T) {
	for patch, want := range map[string]string{
		"\n- {id: tool-bsah, disabled: true}":    `p0:2: no row has the id "tool-bsah"; did you mean "tool-bash"?`,
		"- name: ./greet.ts":                     `"insert:" is missing`,
		"- {id: greet, name: ./greet.ts}":        `"insert:" is missing`,
		"- {disabled: true}":                     "needs id: or insert:",
		"- {id: tool-bash, name: other}":         "can't rename",
		"- {id: tool-bash, insert: [{name: x}]}": "not a group",
		"- {id: tool-bash, disable: true}":       `did you mean "disabled"?`,
		"- {id: tool-bash, timeoutMs: 1}":        "go under config:",
	} {
		if _, err := compose(t, true, patch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", patch, err, want)
		}
		if tree, err := compose(t, false, patch); err != nil || !strings.Contains(fmt.Sprint(tree.Warnings), want) {
			t.Errorf("%s: no warning; error %v", patch, err)
		}
	}
}

func TestMalformedLayersAreAlwaysErrors(t *testing.T) {
	for patch, want := range map[string]string{
		"id: tool-bash":                                                    "p0:1: expected a list of patches",
		"- tool-bash":                                                      "must be a mapping",
		"- insert: {name: x}":                                              "expected a list of rows",
		"- insert: [{id: x}]":                                              "needs name:",
		"- insert: [{id: tool-bash, name: x}]":                             "already used at base:3",
		"- id: tool-bash\n  disabled: no":                                  "p0:2: disabled must be",
		"- {id: tool-bash, inject: tools}":                                 "inject must be",
		"- {id: tool-bash, isolate: [fs]}":                                 "isolate must",
		"- {id: tool-bash, merge: [a]}":                                    "merge takes a mapping",
		"- {id: tool-bash, config: {a: !!js [1]}}":                         "quote the value",
		"- {id: tool-bash, config: {a: !js 'f()'}}":                        "the tag !js",
		"- insert: [" + strings.Repeat("{name: x},", rowset.MaxRows) + "]": "more than 10000 rows",
	} {
		if _, err := compose(t, false, patch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", patch, err, want)
		}
	}
}

func TestDumpShowsOriginsAndReadsBack(t *testing.T) {
	tree, err := compose(t, true, `
- {id: hmr, disabled: true}
- {id: tool-bash, config: {a: &a ['1', 'yes'], b: *a, c: !!js "x ? 1 : 2"}}
- insert: [{id: ours, name: '@me/mine'}]
- {id: team, insert: [{id: late, name: z}]}
`, "- {id: late, disabled: true}\n- {id: ours, config: null}")
	if err != nil {
		t.Fatal(err)
	}
	const want = `# == base, patched by p0
- id: tool-bash
  name: bash
  config:
    a:
      - '1'
      - 'yes'
    b:
      - '1'
      - 'yes'
    c: !!js 'x ? 1 : 2'
# == p0
- id: ours
  name: '@me/mine'
# == base, patched by p0, p1
- id: team
  name: cordis:group
  group: true
  config:
    - id: inner
      name: x
    - id: late
      name: z
      disabled: true
# p0:2: skipped, as "hmr" is a row of DeepSeek Harness that this tree doesn't have
`
	dump, err := tree.Dump()
	if diff := cmp.Diff(want, string(dump)); diff != "" || err != nil {
		t.Fatal(diff, err)
	}
	plain := layer(t, "dump", string(dump))
	plain.Plain = true
	again, err := rowset.Compose([]*rowset.Layer{plain}, nil)
	if err != nil || string(again.Rows[0].Config.JSON) != string(tree.Rows[0].Config.JSON) {
		t.Fatalf("the dump reads back differently: %v", err)
	}
}
