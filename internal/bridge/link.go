package bridge

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// frame is one line on the wire. sdk/host/link.ts declares the same fields.
type frame struct {
	Kind   string           `json:"kind"`
	ID     int64            `json:"id,omitzero"`
	Target int64            `json:"target,omitzero"`
	Member string           `json:"member,omitzero"`
	Args   []jsontext.Value `json:"args,omitzero"`
	Caller int64            `json:"caller,omitzero"`
	Signal int64            `json:"signal,omitzero"`
	// Blocking marks a call that JavaScript is blocked for, or must serve while it is.
	Blocking bool           `json:"blocking,omitzero"`
	Count    int            `json:"count,omitzero"`
	Value    jsontext.Value `json:"value,omitzero"`
	Error    *Error         `json:"error,omitzero"`
}

// Pipes connects Go to JavaScript.
//
// JavaScript reads Out with blocking reads, so that it can wait for the answer
// to a synchronous call. Its event loop watches Wake, which carries nothing but
// the number of bytes that it may read from Out without waiting.
type Pipes struct {
	In   io.Reader
	Out  io.Writer
	Wake io.Writer
}

// outbox queues frames, so that a sender never waits for JavaScript to read.
type outbox struct {
	mu      sync.Mutex
	queued  []byte
	total   uint64
	blocked int // synchronous calls from JavaScript that have no answer yet

	write, wake chan struct{}
}

func newOutbox(pipes Pipes, done <-chan struct{}) *outbox {
	o := &outbox{write: make(chan struct{}, 1), wake: make(chan struct{}, 1)}
	// Each pipe has its own goroutine: either may be full while JavaScript waits on the other.
	go o.pump(o.write, done, pipes.Out, func() (data []byte) {
		data, o.queued = o.queued, nil
		return data
	})
	go o.pump(o.wake, done, pipes.Wake, func() []byte { return binary.BigEndian.AppendUint64(nil, o.total) })
	return o
}

func (o *outbox) pump(due, done <-chan struct{}, to io.Writer, take func() []byte) {
	for {
		select {
		case <-done:
			return
		case <-due:
		}
		o.mu.Lock()
		data := take()
		o.mu.Unlock()
		if _, err := to.Write(data); err != nil {
			return // the reader sees the end too
		}
	}
}

// send queues a frame for JavaScript's event loop.
func (o *outbox) send(f *frame) {
	line := jsonx.Must(f)
	o.mu.Lock()
	o.add(line)
	o.mu.Unlock()
	signal(o.wake)
}

// sendSync queues a synchronous call. Go's synchronous methods have no context
// to say which call they descend from, so one that is made while JavaScript is
// blocked counts as a descendant.
func (o *outbox) sendSync(f *frame) {
	o.mu.Lock()
	f.Blocking = o.blocked > 0
	o.add(jsonx.Must(f))
	o.mu.Unlock()
	signal(o.wake)
}

func (o *outbox) block() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.blocked++
}

// unblock answers a synchronous call, for which JavaScript is already reading.
func (o *outbox) unblock(reply *frame) {
	line := jsonx.Must(reply)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.blocked--
	o.add(line)
}

func (o *outbox) add(line []byte) {
	o.queued = append(append(o.queued, line...), '\n')
	o.total += uint64(len(line)) + 1
	signal(o.write)
}

func signal(due chan<- struct{}) {
	select {
	case due <- struct{}{}:
	default:
	}
}
