package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/dsh/dsh/plugins/tui/paint"
)

func TestRender(t *testing.T) {
	for text, want := range map[string]string{
		"# Title\r\n\r\n\r\n*a* **b** `c*d` ~~e~~ ~/f \\* &lt;": "Title\n\na b c*d e ~/f * <",
		"[docs](http://a.b) <http://c.d>":                       "docs (http://a.b)\nhttp://c.d",
		"**注意：**这是**“甲”**和~~乙。~~丙":                              "注意：这是“甲”和乙。丙",
		"甲 * 乙 * 丙 a**.b**c":                                    "甲 * 乙 * 丙 a**.b**c",
		"[1]: http://a.b":                                       "[1]: http://a.b",
		"Vec<T> stays\n\n<div>\nx\n</div>":                      "Vec<T> stays\n\n<div>\nx\n</div>",
		"9. a\n10. b\n    - c":                                  "9. a\n10. b\n    • c",
		"1. a\n    ```sh\n    ls\n    ```\n    then\n2. b":      "1. a\n      ls\n\n    then\n2. b",
		"````md\n```\n# x\n```\n````":                           "  ```\n  # x\n  ```",
		"> a\n> - b":                                            "│ a\n│ • b",
		"|a|数|\n|-|-:|\n|`x\\|y`|1|\n|-|":                       "a    数\n───  ──\nx|y   1\n-",
		"word 一二三四五六七八九十一。十二":                                   "word 一二三四五六七八九十\n一。十二",
	} {
		if got := ansi.Strip(strings.Join(Render(text, 27), "\n")); got != want {
			t.Errorf("%q gave\n%s\nand not\n%s", text, got, want)
		}
	}
}

func TestFragmentsMakeNoDifference(t *testing.T) {
	pieces := []string{"\n", "\n\n", "\r\n", "```go\n", "```", "- ", "1. ", "  ", "> ", "# ", "|a|b|\n|-|-|\n", "|", "**", "`", "~~", "word ", "中文。", "👨‍👩‍👧",
		"/*", "\x1b[2J", "&#27;", "[a](b)", "<i>", "\t", strings.Repeat("long ", 500)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var text string
		for range 30 {
			text += pieces[random.IntN(len(pieces))]
		}
		s := Stream{Width: 60}
		var got []string
		for rest := text; rest != ""; {
			n := min(len(rest), 1+random.IntN(1+len(text)/10))
			got, rest = append(got, s.Write(rest[:n])...), rest[n:]
			s.Pending()
		}
		if got = append(got, s.Close()...); !slices.Equal(got, Render(text, 60)) {
			t.Fatalf("%q differs when it is streamed", text)
		}
		for _, line := range got {
			if paint.Width(line) > 60 || strings.Contains(line, "\x1b[2J") || strings.Contains(line, "\n") {
				t.Fatalf("%q gave the line %q", text, line)
			}
		}
	}
}

func TestUnfinishedTextIsBounded(t *testing.T) {
	for _, piece := range []string{"word ", "字", "line\n", "  - item\n", "|a|b|\n", "> ", "*a"} {
		s := Stream{Width: 80}
		s.Write(strings.Repeat(piece, 100_000/len(piece)))
		if n := len(s.partial) + len(s.block); n > maxTable+2*maxBlock {
			t.Errorf("%d bytes of %q are parsed for each frame", n, piece)
		}
	}
}
