package markdown

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzStream holds any text to being drawn alike wherever it is cut.
func FuzzStream(f *testing.F) {
	f.Add("# Title\n\n- a **b** [c](http://d)\n  1. `e`\n\n> f\n\n| g | 好 |\n|--|--:|\n| i | j |\n\n```go\nfunc k() {}\n```\n", uint(20), uint8(30))
	f.Fuzz(func(t *testing.T, text string, at uint, width uint8) {
		if at %= uint(len(text) + 1); !utf8.ValidString(text[:at]) || !utf8.ValidString(text) {
			t.Skip()
		}
		s := Stream{Width: 1 + int(width)}
		lines := slices.Clone(s.Write(text[:at]))
		s.Pending()
		lines = append(append(lines, s.Write(text[at:])...), s.Close()...)
		if whole := Render(text, s.Width); !slices.Equal(lines, whole) {
			t.Fatalf("whole:\n%s\ncut:\n%s", strings.Join(whole, "\n"), strings.Join(lines, "\n"))
		}
	})
}
