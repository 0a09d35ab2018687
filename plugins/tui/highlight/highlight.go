// Package highlight colours code a line at a time, so that it can be printed
// while it streams. It knows comments, strings, numbers, keywords and calls,
// never changes the text, and does nothing until it is first used.
package highlight

import (
	_ "embed" // for the languages
	"path"
	"strings"
	"sync"

	"github.com/dsh/dsh/plugins/tui/paint"
)

//go:embed languages.txt
var definitions string

type language struct {
	comments []string
	spans    []span
	keywords map[string]bool
	anyCase  bool
}

// span is a comment or a string with a mark at each end.
type span struct {
	open, close string
	style       paint.Style
	multiline   bool
}

var languages = sync.OnceValue(func() map[string]*language {
	all, l := map[string]*language{}, new(language)
	for line := range strings.Lines(definitions) {
		key, value, _ := strings.Cut(line, " ")
		words := strings.Fields(value)
		if key == "language" {
			l = &language{keywords: map[string]bool{}}
		}
		for _, word := range words {
			switch key {
			case "language":
				all[word] = l
			case "comment":
				l.comments = append(l.comments, word)
			case "block":
				open, end, _ := strings.Cut(word, "…")
				l.spans = append(l.spans, span{open, end, paint.Dim, true})
			case "text", "string":
				l.spans = append(l.spans, span{word, word, paint.Green, key == "text"})
			case "words", "WORDS":
				l.keywords[word], l.anyCase = true, key == "WORDS"
			}
		}
	}
	return all
})

// Lexer colours the lines of one piece of code, in order.
type Lexer struct {
	language *language
	diff     bool
	within   *span
}

// For returns a lexer for a language's name or a file's path. One that is not known is left plain.
func For(name string) *Lexer {
	name = strings.ToLower(path.Base(name))
	name = name[strings.LastIndexByte(name, '.')+1:]
	return &Lexer{language: languages()[name], diff: name == "diff" || name == "patch"}
}

// Line colours the next line, which must be clean.
func (x *Lexer) Line(line string) string {
	if x.diff && line != "" {
		return map[byte]paint.Style{'+': paint.Green, '-': paint.Red, '@': paint.Accent}[line[0]].On(line)
	}
	if x.language == nil {
		return line
	}
	var out strings.Builder
	for i := 0; i < len(line); {
		n, style := x.token(line[i:], i == 0 || line[i-1] == ' ')
		out.WriteString(style.On(line[i : i+n]))
		i += n
	}
	return out.String()
}

func (x *Lexer) token(text string, afterSpace bool) (int, paint.Style) {
	if x.within != nil {
		return x.finish(x.within, text, 0)
	}
	for i, s := range x.language.spans {
		// A lone quote is an apostrophe or a lifetime.
		if rest, ok := strings.CutPrefix(text, s.open); ok && (s.multiline || strings.Contains(rest, s.close)) {
			return x.finish(&x.language.spans[i], text, len(s.open))
		}
	}
	for _, mark := range x.language.comments {
		if strings.HasPrefix(text, mark) && (afterSpace || mark != "#") {
			return len(text), paint.Dim
		}
	}
	n := 0
	for n < len(text) && isWord(text[n]) {
		n++
	}
	switch word := text[:n]; {
	case n == 0:
		return 1, paint.Plain
	case word[0] >= '0' && word[0] <= '9':
		return n, paint.Cyan
	case x.language.keywords[word] || x.language.anyCase && x.language.keywords[strings.ToLower(word)]:
		return n, paint.Magenta
	case strings.HasPrefix(text[n:], "("):
		return n, paint.Blue
	}
	return n, paint.Plain
}

func (x *Lexer) finish(s *span, text string, from int) (int, paint.Style) {
	x.within = nil
	for i := from; i < len(text); i++ {
		if text[i] == '\\' && s.close != "`" {
			i++
		} else if strings.HasPrefix(text[i:], s.close) {
			return i + len(s.close), s.style
		}
	}
	if s.multiline {
		x.within = s
	}
	return len(text), s.style
}

func isWord(b byte) bool {
	return b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}
