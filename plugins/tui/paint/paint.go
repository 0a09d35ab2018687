// Package paint styles and lays out text for a terminal.
//
// It uses only the terminal's own palette and no backgrounds, so the result
// reads on light and dark themes without asking which is in use. Every line
// that it returns closes the styles that it opens.
package paint

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/dsh/dsh/internal/inert"
)

// Style is the parameters of an SGR sequence.
type Style string

// The styles.
const (
	Plain     Style = ""
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Blue      Style = "34"
	Magenta   Style = "35"
	Cyan      Style = "36"
	Accent          = Cyan
)

const reset = "\x1b[m"

// And combines two styles.
func (s Style) And(other Style) Style {
	if s == Plain || other == Plain {
		return s + other
	}
	return s + ";" + other
}

// On styles text that has no styles of its own.
func (s Style) On(text string) string {
	if s == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + reset
}

// Clean makes outside text safe to lay out: it can't move the cursor, start an
// escape sequence or reorder what is around it.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r > '\u200f' && unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(inert.Text(text), "\t", "    "))
}

// OneLine is Clean with each run of white space made one space.
func OneLine(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

// Width is the number of columns that text takes.
func Width(text string) int { return ansi.StringWidth(text) }

// Fit cuts a line to a width.
func Fit(line string, width int) string { return ansi.Truncate(line, max(width, 1), "…") }

// Indent puts first before the first line and rest before the others, in place.
func Indent(lines []string, first, rest string) []string {
	for i, line := range lines {
		if i > 0 {
			first = rest
		}
		if lines[i] = first + line; line == "" {
			lines[i] = strings.TrimRight(first, " ")
		}
	}
	return lines
}

// Hang wraps text beside a mark, such as a bullet.
func Hang(mark, text string, width int) []string {
	return Indent(Wrap(text, width-Width(mark)), mark, strings.Repeat(" ", Width(mark)))
}

// Count gives a number with its noun, which takes an s in the plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
