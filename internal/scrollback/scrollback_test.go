package scrollback

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestKeepsTheEndInWholeCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, whole := Buffer{Limit: rapid.IntRange(4, 30).Draw(t, "limit")}, ""
		for _, piece := range rapid.SliceOf(rapid.String()).Draw(t, "pieces") {
			b.Add(piece)
			whole += piece
			text, next, lost := b.From(0)
			if !strings.HasSuffix(whole, text) || !utf8.ValidString(text) || next != len(whole) || lost+len(text) != next ||
				len(text) > b.Limit || len(text) < min(next, b.Limit-utf8.UTFMax+1) || len(b.kept) > 2*b.Limit {
				t.Fatalf("of %q, kept %q and lost %d", whole, text, lost)
			}
		}
	})
}
