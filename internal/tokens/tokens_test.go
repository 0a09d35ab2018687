package tokens

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestChineseCountsByTheCharacter(t *testing.T) {
	if got := Text(strings.Repeat("上下文压缩", 200)); got < 600 || got > 1000 {
		t.Errorf("1000 characters make %d tokens", got)
	}
}

func TestCutsFitAndSplitNoCharacter(t *testing.T) {
	text := strings.Repeat("a 文🙂ß1", 40)
	for n := range Text(text) + 2 {
		for _, short := range []string{Head(text, n), Tail(text, n), Clip(text, n)} {
			if Text(short) > n || !utf8.ValidString(short) || n >= Text(text) && short != text {
				t.Fatalf("%d tokens: %q", n, short)
			}
		}
	}
}
