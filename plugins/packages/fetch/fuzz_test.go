package fetch

import (
	"path/filepath"
	"strings"
	"testing"
)

// FuzzParse holds any source to giving git no option, and no folder outside its repository.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"@a/b@^1", "a/b#main", "github:a/b#v1&path:c", "git@example.com:a/b.git", "https://github.com/a/b/tree/main/c", "file:./a.tgz"} {
		f.Add(text)
	}
	cwd := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text, cwd)
		if err == nil && (strings.HasPrefix(s.Location, "-") || s.Kind == Git && strings.HasPrefix(s.Ref, "-") || s.Subdir != "" && !filepath.IsLocal(s.Subdir)) {
			t.Fatalf("%+v", s)
		}
	})
}
