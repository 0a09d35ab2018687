package modelhttp

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/sse"
)

const (
	// trailerWait is how long a finished reply waits for its usage and end marker.
	trailerWait = 10 * time.Second
	// maxErrorBody is how much of a failed response is read.
	maxErrorBody = 64 << 10
	// A reply of 384,000 tokens says 2 MiB, and with each token in a frame of its own it takes about 110 MiB.
	maxContentBytes = 16 << 20
	maxReplyBytes   = 256 << 20
	// maxLeadingSpace is for servers that send empty lines while a request waits its turn.
	maxLeadingSpace = 1 << 20
	maxBlocks       = 4096
)

// ErrNotJSON is what a [Decoder] returns for a frame that it could not parse at all.
var ErrNotJSON = errors.New("not JSON")

var readers = sync.Pool{New: func() any { return new(sse.Reader) }}

// receive feeds the response to the decoder, and returns nil if the reply is whole.
// The first bytes say what the response is, as gateways mislabel it.
func (x *exchange) receive() error {
	x.patience = cmp.Or(x.Route.IdleTimeout, time.Hour)
	if x.response.StatusCode/100 != 2 {
		x.patience = min(x.patience, trailerWait)
		body, _ := io.ReadAll(io.LimitReader(x, maxErrorBody)) // the status alone will do
		return x.refusal(body)
	}
	head, err := x.head()
	body := io.MultiReader(bytes.NewReader(head), x)
	switch {
	case len(head) == 0:
	case head[0] == '{' || head[0] == '[':
		err = x.values(body)
	case head[0] == '<':
		return llm.Fail(llm.CodeMalformedResponse, "%s answered with a web page, not a model's reply; %s", x.address(), x.urlAdvice())
	default:
		err = x.events(body)
	}
	if _, ok := errors.AsType[*llm.Failure](err); ok || errors.Is(err, sse.ErrTooLarge) {
		return err
	}
	switch progress := x.decoder.Progress(); {
	case progress == Closed:
		// A connection is reused only if its response was read to the end.
		_, _ = io.CopyN(io.Discard, x, 1<<10)
	case progress != Open:
	case !errors.Is(err, io.EOF):
		return err
	case len(head) > 0 && len(x.blocks.all) == 0 && !strings.Contains(x.response.Header.Get("Content-Type"), "event-stream"):
		return llm.Fail(CodeWrongProtocol, "what %s answered is not a model's reply", x.address())
	default:
		return llm.Fail(llm.CodeStreamClosed, "the reply ended before it was finished")
	}
	return nil
}

// head reads up to the first byte that is neither white space nor a byte-order mark.
func (x *exchange) head() ([]byte, error) {
	buf := make([]byte, 1)
	for range maxLeadingSpace {
		n, err := x.Read(buf)
		if n == 1 && !bytes.Contains([]byte(" \t\r\n\uFEFF"), buf) {
			return buf, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, llm.Fail(llm.CodeMalformedResponse, "the reply begins with more than %d MiB of white space", maxLeadingSpace>>20)
}

func (x *exchange) events(body io.Reader) error {
	reader := readers.Get().(*sse.Reader)
	reader.Reset(body)
	defer func() { reader.Reset(nil); readers.Put(reader) }()
	for x.decoder.Progress() != Closed {
		event, err := reader.Next()
		if err != nil {
			return err
		}
		if string(event.Name) == "error" {
			return Reported(event.Data)
		}
		if err = x.frame(event.Data); errors.Is(err, ErrNotJSON) {
			err = x.lines(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lines rereads an event whose server left out the blank lines between frames.
func (x *exchange) lines(event sse.Event) error {
	for line := range bytes.Lines(event.Data) {
		err := x.frame(bytes.TrimSpace(line))
		switch {
		case !errors.Is(err, ErrNotJSON):
		case event.Cut, string(event.Name) == "ping", len(bytes.TrimSpace(line)) == 0:
			continue
		default:
			return llm.Fail(llm.CodeMalformedResponse, "the reply holds a frame that is not JSON: %s", line)
		}
		if err != nil || x.decoder.Progress() == Closed {
			return err
		}
	}
	return nil
}

// values reads a response that is one JSON value, or one a line.
func (x *exchange) values(body io.Reader) error {
	limited := &io.LimitedReader{R: body, N: sse.MaxEvent}
	values := jsontext.NewDecoder(limited, jsonx.Options)
	for x.decoder.Progress() != Closed {
		value, err := values.ReadValue()
		if limited.N == 0 {
			return sse.ErrTooLarge
		}
		if _, bad := errors.AsType[*jsontext.SyntacticError](err); bad && !errors.Is(err, io.ErrUnexpectedEOF) {
			return llm.Fail(llm.CodeMalformedResponse, "the reply is not JSON: %v", err)
		}
		if err == nil {
			err = x.frame(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) frame(data []byte) error {
	err := x.decoder.Frame(data)
	switch {
	case x.blocks.added > maxContentBytes:
		return llm.Fail(llm.CodeMalformedResponse, "the reply says more than %d MiB", maxContentBytes>>20)
	case len(x.blocks.all) > maxBlocks:
		return llm.Fail(llm.CodeMalformedResponse, "the reply has more than %d blocks of text or tool calls", maxBlocks)
	}
	return err
}
