// Package inert makes text safe to print on a terminal.
package inert

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Text replaces control characters other than line feed and tab, so that text
// from a model, a tool or a file cannot move the cursor or start an escape sequence.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// drawing finds what programs print to colour and lay out their output: control
// sequences, choices of a character set, the marks around a link, and the letters
// that are struck over for bold and underlined text, as in a manual page.
var drawing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[()][0-~]|\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\))|[^\n\x08]\x08`)
})

// Output is [Text] for what a program printed. Colours and the like are dropped,
// and a line that was redrawn counts as it was last drawn. As this leaves text
// out, it is not for anything that the user is asked to approve.
func Output(text string) string {
	if strings.ContainsAny(text, "\x1b\b") {
		text = drawing().ReplaceAllString(text, "")
	}
	if !strings.Contains(text, "\r") {
		return Text(text)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return Text(strings.Join(lines, "\n"))
}

// JSON escapes the control characters that JSON allows in strings and terminals act on. The value stays the same.
func JSON(encoded []byte) []byte {
	const lead, lastControl = 0xC2, 0x9F // U+0080 to U+009F are C2 80 to C2 9F
	var escaped []byte
	start := 0
	for i := 1; i < len(encoded); i++ {
		if encoded[i-1] == lead && encoded[i] <= lastControl {
			escaped, start = fmt.Appendf(escaped, `%s\u%04x`, encoded[start:i-1], encoded[i]), i+1
		}
	}
	if escaped == nil {
		return encoded
	}
	return append(escaped, encoded[start:]...)
}
