// Package tokens estimates the size of text for a model without knowing its
// tokenizer. Estimates add up: joining texts never makes more tokens than their sum.
package tokens

import (
	"fmt"
	"unicode/utf8"

	"github.com/dsh/dsh/core/llm"
)

const (
	// unit is the weight of one token.
	unit = 20
	// Overhead is what a message or a call costs besides its text.
	Overhead = 4
	// image is a typical picture, after providers have scaled it down.
	image = 1200
)

// weight is what a byte adds. A character's whole weight lies on its first
// byte, so a cut by weight never splits one.
func weight(b byte) int {
	switch {
	case b|0x20 >= 'a' && b|0x20 <= 'z':
		return 5
	case b == ' ':
		return 2
	case b < utf8.RuneSelf: // digits, signs and line ends make short tokens
		return 11
	case b < 0xC0:
		return 0
	case b < 0xE0: // Cyrillic, Greek, Arabic, accents
		return 8
	case b < 0xF0: // Chinese, Japanese, Korean
		return 15
	}
	return 2 * unit
}

// Text estimates a text.
func Text(text string) int {
	sum := 0
	for i := range len(text) {
		sum += weight(text[i])
	}
	return (sum + unit - 1) / unit
}

// Message estimates a message; nil is nothing.
func Message(m *llm.Message) int {
	if m == nil {
		return 0
	}
	return Overhead + blocks(m.Content)
}

func blocks(content []llm.Block) (sum int) {
	for i := range content {
		switch b := &content[i]; b.Type {
		case llm.ImageBlock:
			sum += image
		case llm.ToolCallBlock:
			sum += 2*Overhead + Text(b.Name) + Text(b.Arguments)
		case llm.ToolResultBlock:
			sum += Overhead + blocks(b.Content)
		default:
			sum += Text(b.Text)
		}
	}
	return sum
}

// Head returns the longest start of text that has at most n tokens.
func Head(text string, n int) string {
	left := max(n, 0) * unit
	for i := range len(text) {
		if left -= weight(text[i]); left < 0 {
			return text[:i]
		}
	}
	return text
}

// Tail returns the longest end of text that has at most n tokens.
func Tail(text string, n int) string {
	left, start := max(n, 0)*unit, len(text)
	for i := len(text) - 1; i >= 0; i-- {
		if left -= weight(text[i]); left < 0 {
			return text[start:]
		}
		if utf8.RuneStart(text[i]) {
			start = i
		}
	}
	return text
}

// Clip fits text into n tokens by leaving out its middle, and says so in its place.
func Clip(text string, n int) string {
	size := Text(text)
	if size <= n {
		return text
	}
	gap := fmt.Sprintf("\n[… about %d tokens left out …]\n", size-n)
	room := n - Text(gap)
	if room <= 0 {
		return Head(text, n)
	}
	return Head(text, room-room/3) + gap + Tail(text, room/3)
}
