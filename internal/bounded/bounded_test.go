package bounded

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
)

func TestTheLimitItselfIsAllowed(t *testing.T) {
	const limit = 100
	encoder, _ := zstd.NewWriter(nil)
	for name, read := range map[string]func(text string) ([]byte, error){
		"All":   func(text string) ([]byte, error) { return All(iotest.OneByteReader(strings.NewReader(text)), limit) },
		"Sized": func(text string) ([]byte, error) { return Sized(strings.NewReader(text), 0, limit) },
		"Line": func(text string) ([]byte, error) {
			line, err := Line(bufio.NewReaderSize(strings.NewReader(text+"\nnext"), 16), limit)
			return bytes.TrimSuffix(line, []byte("\n")), err
		},
		"File": func(text string) ([]byte, error) {
			path := filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return File(path, limit)
		},
		"Expansion": func(text string) ([]byte, error) {
			size, err := Expansion(bytes.NewReader(encoder.EncodeAll([]byte(text), nil)), limit)
			return []byte(text[:size]), err
		},
	} {
		text := strings.Repeat("a", limit)
		if got, err := read(text); string(got) != text || err != nil {
			t.Errorf("%s at the limit: %d bytes, %v", name, len(got), err)
		}
		if _, err := read(text + "a"); !errors.Is(err, TooLarge(limit)) {
			t.Errorf("%s past the limit: %v", name, err)
		}
	}
}

func TestMissingAndEmptyInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing")
	if _, err := File(path, 1); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), path) != 1 {
		t.Error(err)
	}
	if data, err := File(os.DevNull, 1); len(data) > 0 || err != nil {
		t.Error(data, err)
	}
	if line, err := Line(bufio.NewReader(strings.NewReader("end")), 3); string(line) != "end" || !errors.Is(err, io.EOF) {
		t.Error(line, err)
	}
}
