// Package cut shortens text without splitting a character.
package cut

import "unicode/utf8"

// Head returns at most the first n bytes of text.
func Head[T ~string | ~[]byte](text T, n int) T {
	if len(text) <= n {
		return text
	}
	for end := max(n, 0); end >= 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return text[:end]
		}
	}
	return text[:max(n, 0)] // not UTF-8 here, so there is nothing to split
}

// Tail returns at most the last n bytes of text.
func Tail[T ~string | ~[]byte](text T, n int) T {
	if len(text) <= n {
		return text
	}
	return Resume(text[len(text)-max(n, 0):])
}

// Resume drops the remains of a character from the start of text that was cut anywhere.
func Resume[T ~string | ~[]byte](text T) T {
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

// Whole drops, from the end of a stream's text so far, a character that has only begun to arrive.
func Whole(text []byte) []byte {
	for end := len(text) - 1; end >= 0 && end > len(text)-utf8.UTFMax; end-- {
		if !utf8.FullRune(text[end:]) {
			return text[:end]
		}
	}
	return text
}
