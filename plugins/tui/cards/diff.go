package cards

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/plugins/tui/highlight"
	"github.com/dsh/dsh/plugins/tui/paint"
)

func (p Pen) diffs(card *tool.Card) (note string, lines []string) {
	counts := map[byte]int{}
	for i, diff := range card.Diffs {
		if i > 0 && diff.Path != card.Diffs[i-1].Path || i == 0 && !strings.Contains(card.Title, diff.Path) && p.Unfolded {
			lines = append(lines, paint.Bold.On(paint.OneLine(diff.Path)))
		} else if i > 0 {
			lines = append(lines, paint.Dim.On("⋮"))
		}
		for _, line := range changedLines(diff) {
			counts[line[0]]++
			lines = append(lines, p.diffLine(line, diff.Path)...)
		}
	}
	if lines = p.Fold(lines, diffLines); card.Truncated {
		lines = append(lines, paint.Dim.On("… the rest is too long to show"))
	}
	return fmt.Sprintf("+%d −%d", counts['+'], counts['-']), lines
}

// changedLines gives each line behind its sign.
func changedLines(diff tool.Diff) (lines []string) {
	old := ""
	if diff.OldText != nil {
		old = *diff.OldText
	}
	unified := udiff.Unified("a", "b", ended(old), ended(diff.NewText))
	for i, line := range strings.Split(unified, "\n") {
		// The names and the first hunk's header come first.
		if i > 2 && line != "" && (line != " " || len(lines) > 0) {
			lines = append(lines, line)
		}
	}
	return lines
}

func ended(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

func (p Pen) diffLine(line, path string) []string {
	sign, text := line[:1]+" ", paint.Clean(strings.TrimSuffix(line[1:], "\r"))
	switch line[0] {
	case '@':
		return []string{paint.Dim.On("⋮")}
	case '+':
		sign, text = paint.Green.On(sign), paint.Green.On(text)
	case '-':
		sign, text = paint.Red.On(sign), paint.Red.On(text)
	default:
		text = highlight.For(path).Line(text)
	}
	return paint.Hang(sign, text, p.Width-4)
}
