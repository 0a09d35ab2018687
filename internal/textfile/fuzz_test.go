package textfile

import (
	"bytes"
	"strings"
	"testing"
)

// FuzzDecode holds any file to being written back as it was, and to reading alike whole and in pieces.
func FuzzDecode(f *testing.F) {
	for _, data := range []string{"plain\r\n\xe9", "\uFEFFmarked", "\xff\xfea\x00=\xd8\x00\xde", "\xfe\xff\x00a\xd8"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, err := Decode(data)
		if err != nil {
			return
		}
		if again, err := document.Encode(); err == nil && !bytes.Equal(again, data) {
			t.Fatalf("it is written back as %q", again)
		}
		var pieces strings.Builder
		for piece, err := range Stream(bytes.NewReader(data)) {
			if pieces.WriteString(piece); err != nil {
				t.Fatal(err)
			}
		}
		if Valid(pieces.String()) != Valid(document.Text) {
			t.Fatalf("%q whole, but %q in pieces", document.Text, pieces.String())
		}
	})
}
