package rpc

import (
	"context"
	"io"
	"sync"
)

// backlog is how many unwritten bytes make senders wait.
const backlog = 1 << 20

// outbox writes lines from one goroutine, joining those that pile up.
type outbox struct {
	mu      sync.Mutex
	queued  []byte
	closed  bool
	emptied chan struct{} // closed when the writer takes what is queued
	wake    chan struct{}
	stopped chan struct{}
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{emptied: make(chan struct{}), wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	go o.drain(out)
	return o
}

func (o *outbox) put(ctx context.Context, line []byte) error {
	for {
		o.mu.Lock()
		closed, full, emptied := o.closed, len(o.queued) >= backlog, o.emptied
		if !closed && !full {
			o.queued = append(append(o.queued, line...), '\n')
		}
		o.mu.Unlock()
		if closed {
			return ErrClosed
		}
		if !full {
			o.poke()
			return nil
		}
		select {
		case <-emptied:
		case <-o.stopped:
			return ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (o *outbox) poke() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) drain(out io.Writer) {
	defer close(o.stopped)
	var lines []byte
	for range o.wake {
		o.mu.Lock()
		lines, o.queued = o.queued, lines[:0]
		closed := o.closed
		close(o.emptied)
		o.emptied = make(chan struct{})
		o.mu.Unlock()
		if len(lines) > 0 {
			if _, err := out.Write(lines); err != nil {
				o.refuseMore()
				return
			}
		}
		if closed {
			return
		}
	}
}

func (o *outbox) refuseMore() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
}

func (o *outbox) close(ctx context.Context) {
	o.refuseMore()
	o.poke()
	select {
	case <-o.stopped:
	case <-ctx.Done():
	}
}
