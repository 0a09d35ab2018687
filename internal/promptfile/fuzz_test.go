package promptfile

import (
	"strings"
	"testing"
)

// FuzzSplit holds any front matter to giving JSON, and the body to being the file's end.
func FuzzSplit(f *testing.F) {
	f.Add("---\nname: a\ndescription: Use it: when asked\nargument-hint: [x] <y>\nflag: yes\nlist:\n  - 1\n---\n# Body\n")
	f.Fuzz(func(t *testing.T, text string) {
		document, err := Split("a.md", text)
		if err != nil {
			return
		}
		if !strings.HasSuffix(strings.TrimSpace(text), document.Body) {
			t.Fatalf("the body is %q", document.Body)
		}
		for key, value := range document.fields {
			if !value.IsValid() {
				t.Fatalf("%s is %s", key, value)
			}
			_ = document.Text(key) + document.Description()
		}
	})
}
