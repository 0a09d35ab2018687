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

// outbox sends frames without ever waiting for JavaScript to read.
type outbox struct {
	mu         sync.Mutex
	data, wake spout
	total      uint64
	blocked    int // synchronous calls from JavaScript that have no answer yet
}

func newOutbox(pipes Pipes) *outbox {
	return &outbox{data: spout{to: pipes.Out, try: eagerWriter(pipes.Out)}, wake: spout{to: pipes.Wake, try: eagerWriter(pipes.Wake)}}
}

// spout is one pipe. What does not fit at once is left to a goroutine; each pipe
// has its own, as either may be full while JavaScript waits on the other.
type spout struct {
	to       io.Writer
	try      func([]byte) (written int)
	queued   []byte
	flushing bool
}

// write is called with the lock held.
func (o *outbox) write(s *spout, data []byte) {
	if !s.flushing {
		if data = data[s.try(data):]; len(data) == 0 {
			return
		}
		s.flushing = true
		go o.flush(s)
	}
	s.queued = append(s.queued, data...)
}

func (o *outbox) flush(s *spout) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(s.queued) > 0 {
		data := s.queued
		s.queued = nil
		o.mu.Unlock()
		_, _ = s.to.Write(data) // the reader sees the end too
		o.mu.Lock()
	}
	s.flushing = false
}

func (o *outbox) add(line []byte, wake bool) {
	o.total += uint64(len(line)) + 1
	// The count goes first: JavaScript is waking up while the frame is written.
	if wake {
		o.write(&o.wake, binary.BigEndian.AppendUint64(nil, o.total))
	}
	o.write(&o.data, append(line, '\n'))
}

// send gives a frame to JavaScript's event loop.
func (o *outbox) send(f *frame) {
	line := jsonx.Must(f)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.add(line, true)
}

// sendSync sends a synchronous call. Go's synchronous methods have no context
// to say which call they descend from, so one that is made while JavaScript is
// blocked counts as a descendant.
func (o *outbox) sendSync(f *frame) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f.Blocking = o.blocked > 0
	o.add(jsonx.Must(f), true)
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
	o.add(line, false)
}
