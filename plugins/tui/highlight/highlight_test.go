package highlight

import (
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	marks := strings.NewReplacer("\x1b[35m", "K(", "\x1b[32m", "S(", "\x1b[2m", "C(", "\x1b[36m", "N(", "\x1b[34m", "F(", "\x1b[m", ")")
	for _, c := range [][3]string{
		{"src/a.go", "return f(1, \"a\\\"//\") // b", "K(return) F(f)(N(1), S(\"a\\\"//\")) C(// b)"},
		{"go", "/* a\nif */ if", "C(/* a)\nC(if */) K(if)"},
		{"sh", "echo it's $# # c", "echo it's $# C(# c)"},
		{"SQL", "Select 名字", "K(Select) 名字"},
		{"unknown", "if 1", "if 1"},
	} {
		lexer, lines := For(c[0]), strings.Split(c[1], "\n")
		for i, line := range lines {
			lines[i] = marks.Replace(lexer.Line(line))
		}
		if got := strings.Join(lines, "\n"); got != c[2] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[2])
		}
	}
}
