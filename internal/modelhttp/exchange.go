// Package modelhttp is what all model protocols share: the HTTP exchange with
// its timeouts, the splitting of a response into frames, the assembly of blocks
// and the wording of failures.
//
// A key goes only to the origin that was configured and appears in no failure.
// Nothing is set up before the first request.
package modelhttp

import (
	"cmp"
	"context"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dsh/dsh/core/llm"
)

// drainWait is how long the end of a response is awaited for the sake of its connection.
const drainWait = 100 * time.Millisecond

// Call is one streamed request.
type Call struct {
	Route *llm.Route
	// Path follows the route's base URL.
	Path string
	// Query is added to the base URL's own.
	Query string
	// Header holds the protocol's own headers, the key among them. The route's are laid over it.
	Header http.Header
	// Body is sent as its parts joined. They must never change.
	Body [][]byte
}

// Decoder is a protocol's reader of one reply.
type Decoder interface {
	// Frame takes one JSON value or other event. Data is valid during the call.
	Frame(data []byte) error
	// Progress says how much of the reply has arrived.
	Progress() Progress
	// Finish is called if the reply is whole, and returns its last chunks.
	Finish() ([]llm.Chunk, error)
}

// Progress is how far a reply has come.
type Progress int

// The stages of a reply.
const (
	// Open is a reply that would be unfinished if the stream ended now.
	Open Progress = iota
	// Whole is a finished reply that trailers, such as usage, may follow.
	Whole
	// Closed is a reply that nothing follows.
	Closed
)

// Stream sends the call and yields the reply that decoder builds in blocks.
func (call *Call) Stream(ctx context.Context, blocks *Blocks, decoder Decoder) iter.Seq[llm.Chunk] {
	return func(yield func(llm.Chunk) bool) {
		x := &exchange{Call: call, blocks: blocks, decoder: decoder, yield: yield}
		last, err := x.run(ctx)
		if x.flush(); x.abandoned {
			return
		}
		if err != nil {
			last = []llm.Chunk{llm.Failed(x.explain(ctx, err))}
		}
		slices.Values(last)(yield)
	}
}

// exchange is the state of a call. As a reader it is the response's body.
type exchange struct {
	*Call
	blocks    *Blocks
	decoder   Decoder
	yield     func(llm.Chunk) bool
	abandoned bool

	request  *http.Request
	response *http.Response
	timer    *time.Timer
	patience time.Duration
	received int // bytes of the response
}

func (x *exchange) run(ctx context.Context) ([]llm.Chunk, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x.patience = cmp.Or(x.Route.Timeout, x.Route.IdleTimeout, time.Hour)
	x.timer = time.AfterFunc(x.patience, func() { cancel(errSilent) })
	defer x.timer.Stop()

	if err := x.send(ctx, http.MethodPost, "text/event-stream", x.receive); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return x.decoder.Finish()
}

func (x *exchange) send(ctx context.Context, method, accept string, receive func() error) (err error) {
	if x.request, err = http.NewRequestWithContext(ctx, method, x.Route.BaseURL, nil); err != nil {
		return llm.Fail(llm.CodeInvalidConfig, "the address is not a URL; change %s", x.Route.URLOrigin)
	}
	r := x.request
	r.URL = endpoint(r.URL, x.Path)
	r.URL.RawQuery = strings.Trim(r.URL.RawQuery+"&"+x.Query, "&")
	r.Header = x.Header
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", accept)
	r.Header.Set("User-Agent", "dsh")
	for name, value := range x.Route.Headers {
		r.Header.Set(name, value)
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	for _, part := range x.Body {
		r.ContentLength += int64(len(part))
	}
	if x.Body != nil {
		r.GetBody = func() (io.ReadCloser, error) { return &parts{slices.Clone(x.Body)}, nil }
		r.Body, _ = r.GetBody()
	}
	response, err := client().Do(r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	x.response = response
	return receive()
}

// Read passes on what has been decoded before it waits for more, so the deltas
// of one network read become one chunk. Only the waiting counts as silence.
func (x *exchange) Read(p []byte) (int, error) {
	x.timer.Stop()
	if x.flush(); x.abandoned {
		return 0, context.Canceled
	}
	wait := x.patience
	switch x.decoder.Progress() {
	case Whole:
		wait = min(wait, trailerWait)
	case Closed:
		wait = drainWait
	}
	x.timer.Reset(wait)
	n, err := x.response.Body.Read(p)
	if x.received += n; x.received > maxReplyBytes {
		return 0, llm.Fail(llm.CodeMalformedResponse, "the reply is larger than %d MiB", maxReplyBytes>>20)
	}
	return n, err
}

func (x *exchange) flush() {
	x.abandoned = x.abandoned || !x.blocks.flush(x.yield)
}
