// Package inert makes text safe to print on a terminal.
package inert

import (
	"strings"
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
