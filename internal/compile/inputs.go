package compile

import (
	"io/fs"
	"os"
)

// Inputs is the files that a build read, as they were just before.
type Inputs map[string]fs.FileInfo

// Note adds a path as it is now, unless it is there. An absent file is nil.
func (in Inputs) Note(path string) {
	if _, known := in[path]; !known {
		in[path], _ = os.Stat(path)
	}
}

// Changed reports whether any path differs from the last look.
func (in Inputs) Changed() (changed bool) {
	for path, old := range in {
		now, _ := os.Stat(path)
		if !same(now, old) {
			in[path], changed = now, true
		}
	}
	return changed
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
