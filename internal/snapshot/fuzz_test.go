package snapshot

import (
	"maps"
	"testing"
)

// FuzzDecodeTree holds any record to being refused or to surviving another round.
func FuzzDecodeTree(f *testing.F) {
	f.Add(Tree{"a/b": {Kind: Folder}, "\xff": {Mode: 0o644, lent: true}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := decodeTree(data)
		if err != nil {
			return
		}
		if again, err := decodeTree(tree.encode()); err != nil || !maps.Equal(tree, again) {
			t.Fatalf("%v became %v: %v", tree, again, err)
		}
	})
}
