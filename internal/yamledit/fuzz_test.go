package yamledit

import (
	"bytes"
	"testing"

	"github.com/dsh/dsh/internal/yamlfile"
)

// FuzzEdits holds a change of any file to being refused, or to changing only what was asked.
func FuzzEdits(f *testing.F) {
	f.Add([]byte("# head\na: {b: 1}\nc: &x\n  - |\n    text\nd: *x # tail\n"))
	f.Add([]byte("# head\n- id: a # tail\n  config:\n\tb: 1\n\n- {id: b}\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		before, err := yamlfile.Parse("f", data)
		if err != nil {
			return
		}
		if out, err := Set("f", data, []string{"added"}, []byte(`"new"`)); err == nil {
			after, err := yamlfile.Parse("f", out)
			if err != nil || yamlfile.Value(yamlfile.Lookup(after, "added")).Value != "new" {
				t.Fatalf("Set wrote %q: %v", out, err)
			}
			for root, i := yamlfile.Value(before), 0; isMapping(root) && i < len(root.Content); i += 2 {
				if key := keyAt(root, i); key != "added" && key != "<<" && !same(yamlfile.Lookup(before, key), yamlfile.Lookup(after, key)) {
					t.Fatalf("Set changed %s in %q", key, out)
				}
			}
		}
		items, _ := Items("f", data)
		if out, err := Append("f", data, []byte(`{"id":"new"}`)); err == nil {
			if longer, err := Items("f", out); err != nil || len(longer) != len(items)+1 || !bytes.Contains(out, []byte("new")) {
				t.Fatalf("Append wrote %q: %v", out, err)
			}
		}
		if len(items) == 0 {
			return
		}
		if out, err := Remove("f", data, 0); err == nil {
			if shorter, err := Items("f", out); err != nil || len(shorter) != len(items)-1 {
				t.Fatalf("Remove wrote %q: %v", out, err)
			}
		}
	})
}
