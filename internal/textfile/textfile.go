// Package textfile lets a model change text that it sees only in part.
//
// A file's view is its text without the byte-order mark, with LF for CRLF and
// with U+FFFD for each byte that isn't UTF-8. Changes are stated against the
// view and made in the stored bytes, so whatever the view hides survives
// wherever the view stays the same. UTF-16 is known by its mark; no other
// encoding is guessed.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/dsh/dsh/internal/cut"
)

var (
	// ErrBinary means that there is a NUL near the start.
	ErrBinary = errors.New("it is a binary file")
	// ErrDamaged means that a change would lose bytes that the file's encoding cannot express.
	ErrDamaged = errors.New("it is damaged UTF-16, which would not survive a change")
)

const (
	utf8Mark    = "\uFEFF"
	replacement = "\uFFFD"
	sniffLength = 8 << 10
	pieceLength = 256 << 10
)

// Document is a decoded file.
type Document struct {
	// Text has the file's own line endings, and its bytes that aren't UTF-8.
	Text string

	mark    string
	utf16   encoding.Encoding
	damaged bool
}

func formatOf(head []byte) (mark string, utf16 encoding.Encoding) {
	switch {
	case bytes.HasPrefix(head, []byte(utf8Mark)):
		return utf8Mark, nil
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return "\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return "\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return "", nil
}

func isBinary(text []byte) bool { return bytes.IndexByte(text[:min(len(text), sniffLength)], 0) >= 0 }

// Decode reads a file's bytes. Its only error is [ErrBinary].
func Decode(data []byte) (Document, error) {
	var d Document
	d.mark, d.utf16 = formatOf(data)
	text := data[len(d.mark):]
	if d.utf16 != nil {
		// Neither direction fails: what it cannot convert becomes U+FFFD.
		text, _ = d.utf16.NewDecoder().Bytes(text)
		again, _ := d.utf16.NewEncoder().Bytes(text)
		d.damaged = !bytes.Equal(again, data[len(d.mark):])
	}
	if isBinary(text) {
		return Document{}, ErrBinary
	}
	d.Text = string(text)
	return d, nil
}

// Encode gives the bytes to store. Its only error is [ErrDamaged].
func (d Document) Encode() ([]byte, error) {
	if d.damaged {
		return nil, ErrDamaged
	}
	text := d.Text
	if d.utf16 != nil {
		text, _ = d.utf16.NewEncoder().String(text) // see Decode
	}
	return append(append(make([]byte, 0, len(d.mark)+len(text)), d.mark...), text...), nil
}

// Stream yields the text that [Decode] would give, in pieces that end between characters.
func Stream(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		head := make([]byte, len(utf8Mark))
		n, err := io.ReadFull(r, head)
		if err != nil && !ended(err) {
			yield("", err)
			return
		}
		mark, utf16 := formatOf(head[:n])
		text := io.MultiReader(bytes.NewReader(head[len(mark):n]), r)
		if utf16 != nil {
			text = utf16.NewDecoder().Reader(text)
		}
		streamPieces(text, yield)
	}
}

func streamPieces(text io.Reader, yield func(string, error) bool) {
	buffer, held := make([]byte, pieceLength), 0
	for first := true; ; first = false {
		n, err := io.ReadFull(text, buffer[held:])
		piece := buffer[:held+n]
		switch {
		case first && isBinary(piece):
			yield("", ErrBinary)
			return
		case ended(err):
			yield(string(piece), nil)
			return
		case err != nil:
			yield("", err)
			return
		}
		end := len(cut.Whole(piece))
		if !yield(string(piece[:end]), nil) {
			return
		}
		held = copy(buffer, piece[end:])
	}
}

func ended(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// View is text as the model sees it.
func View(text string) string { return strings.ReplaceAll(Valid(text), "\r\n", "\n") }

// Valid puts one U+FFFD for each byte that isn't UTF-8, as JSON encoding does.
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.Map(func(r rune) rune { return r }, text)
}

// CheckUTF8 blames the first line that isn't UTF-8. Its error begins with the line's number.
func CheckUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	number := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
	return fmt.Errorf("%d: this is not UTF-8 text; save the file as UTF-8", number)
}

// Clip returns the first n characters of text, and whether there were more.
func Clip(text string, n int) (string, bool) {
	if len(text) <= n {
		return text, false
	}
	for i := range text {
		if n--; n < 0 {
			return text[:i], true
		}
	}
	return text, false
}
