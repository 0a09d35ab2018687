package sse

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(source io.Reader) (events []string, err error) {
	var reader Reader
	for reader.Reset(source); ; {
		event, err := reader.Next()
		if err != nil {
			return events, err
		}
		events = append(events, fmt.Sprintf("%s|%s|%v", event.Name, event.Data, event.Cut))
	}
}

var streams = map[string]struct {
	stream string
	want   []string
}{
	"line feeds":             {"data: a\n\ndata: b\n\n", []string{"|a|false", "|b|false"}},
	"CRLF":                   {"data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", []string{"|a\nb|false", "|c|false"}},
	"CR":                     {"data: a\r\rdata: b\r\r", []string{"|a|false", "|b|false"}},
	"byte-order mark":        {"\uFEFFdata: a\n\n", []string{"|a|false"}},
	"no space or two":        {"data:a\n\ndata:  b\n\n", []string{"|a|false", "| b|false"}},
	"comments, other fields": {": hi\n\nid: 1\nretry: 5\ndata: a\n: more\n\n", []string{"|a|false"}},
	"a name is for one":      {"event: x\ndata: a\n\nevent: y\n\ndata: b\n\n", []string{"x|a|false", "|b|false"}},
	"empty data":             {"data:\n\ndata\n\n\n\n", nil},
	"no last blank line":     {"data: a\n", []string{"|a|true"}},
	"no last line end":       {"data: a\n\ndata: b", []string{"|a|false", "|b|true"}},
}

func TestSplitsEvents(t *testing.T) {
	for name, test := range streams {
		got, err := readAll(strings.NewReader(test.stream))
		if !slices.Equal(got, test.want) || !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestEventLargerThanTheBuffer(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	got, _ := readAll(iotest.HalfReader(strings.NewReader("data: a\n\ndata: " + large + "\n\ndata: b\n\n")))
	if !slices.Equal(got, []string{"|a|false", "|" + large + "|false", "|b|false"}) {
		t.Errorf("got %d events, or a damaged one", len(got))
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestEndlessEventIsRefused(t *testing.T) {
	long := strings.Repeat("x", 30_000)
	for _, source := range []endless{endless(long), endless("data: " + long + "\n")} {
		if events, err := readAll(source); len(events) > 0 || !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %d events and %v", len(events), err)
		}
	}
}

func FuzzHowBytesArriveChangesNothing(f *testing.F) {
	for _, test := range streams {
		f.Add(test.stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		whole, _ := readAll(iotest.DataErrReader(strings.NewReader(stream)))
		bytewise, _ := readAll(iotest.OneByteReader(strings.NewReader(stream)))
		plain, _ := readAll(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)))
		if !slices.Equal(whole, bytewise) || !slices.Equal(whole, plain) {
			t.Errorf("at once %q, byte by byte %q, with line feeds %q", whole, bytewise, plain)
		}
	})
}
