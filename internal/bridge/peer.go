// Package bridge lets Go and a JavaScript process call each other, by the rules
// in package core and with no code for any one service.
//
// Go describes each type to JavaScript once, as a shape, and both sides convert
// values by it. Frames keep their order, so a plugin has seen every earlier
// event when it is called. Sending never waits for JavaScript, and no lock is
// held while it is called. When the peer closes, every call fails with the cause.
package bridge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

var errGone = errors.New("the object is no longer in use")

// Hooks tell the peer's owner what it may have to act on. None may block.
// An owner is the plugin that a JavaScript function belongs to, if that is known.
type Hooks struct {
	// Report gets an exception that has no caller to return to.
	Report func(owner string, err error)
	// Cancelled says that a call was cancelled before its answer came.
	Cancelled func()
	// Registered says that JavaScript has registered something, which may be a policy.
	Registered func(c *kernel.Context, dispose kernel.Dispose, policy bool)
}

// Peer is one JavaScript process.
type Peer struct {
	catalog *Catalog
	hooks   Hooks
	in      io.Reader
	out     *outbox
	options json.Options
	life    context.Context
	end     context.CancelCauseFunc
	refs    refs
	heard   atomic.Int64

	plains, signatures, members sync.Map // by reflect.Type
	shaping                     sync.Mutex
	shapeIDs                    map[reflect.Type]int

	// answering is the context of the call whose answer the reader is decoding.
	answering context.Context

	mu       sync.Mutex
	lastCall int64
	pending  map[int64]*pending
	signals  map[int64]*abortSignal
}

// New connects to a process and offers it root, from which it reaches all else.
func New(catalog *Catalog, pipes Pipes, hooks Hooks, root any) *Peer {
	p := &Peer{
		catalog: catalog, hooks: hooks, in: pipes.In,
		refs:     refs{exports: map[int64]*export{}, ids: map[any]int64{}},
		shapeIDs: map[reflect.Type]int{}, pending: map[int64]*pending{}, signals: map[int64]*abortSignal{},
	}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.out = newOutbox(pipes)
	p.options = json.JoinOptions(jsonx.Options,
		json.WithMarshalers(json.MarshalToFunc(p.marshalHook)),
		json.WithUnmarshalers(json.UnmarshalFromFunc(p.unmarshalHook)))
	offer, err := p.encode(p.life, reflect.ValueOf(Any{reflect.ValueOf(root)}))
	if err != nil {
		panic(err)
	}
	p.out.send(&frame{Kind: "hello", Value: offer})
	return p
}

// maxFrame leaves room for the largest event that a session takes.
const maxFrame = 256 << 20

// Serve reads until the process closes its end or breaks the protocol. Calls
// go on waiting until [Peer.Close], so that the owner can act first.
func (p *Peer) Serve() error {
	lines := bufio.NewReaderSize(p.in, 64<<10)
	for {
		line, err := bounded.Line(lines, maxFrame)
		if errors.Is(err, bounded.TooLarge(maxFrame)) {
			return fmt.Errorf("a value that it sent is refused: %w", err)
		} else if err != nil {
			return nil
		}
		f := new(frame)
		if err := jsonx.Unmarshal(line, f); err != nil {
			return fmt.Errorf("it sent something that is not a frame: %w", err)
		}
		p.heard.Add(1)
		switch f.Kind {
		case "call":
			p.serve(f)
		case "reply":
			p.answer(f)
		case "release":
			p.refs.release(f.Target, f.Count)
		case "abort":
			p.signal(f.Signal).abort()
		case "forget":
			p.mu.Lock()
			delete(p.signals, f.Signal)
			p.mu.Unlock()
		}
	}
}

// Close fails every call, present and future, with cause.
func (p *Peer) Close(cause error) {
	p.end(cause)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, signal := range p.signals {
		signal.abort()
	}
}

// Lifetime ends when the peer is closed.
func (p *Peer) Lifetime() context.Context { return p.life }

// Held counts the Go values that JavaScript holds.
func (p *Peer) Held() int {
	p.refs.mu.Lock()
	defer p.refs.mu.Unlock()
	return len(p.refs.exports)
}

// Suspect guesses whose code a process that has fallen silent is running: that
// of the first call made since it was last heard, or else of the last before.
func (p *Peer) Suspect() (owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var first, last int64
	for id, call := range p.pending {
		switch {
		case call.owner == "":
		case call.heard < p.heard.Load():
			last = max(last, id)
		case first == 0 || id < first:
			first = id
		}
	}
	for _, id := range [...]int64{first, last} {
		if id != 0 {
			return p.pending[id].owner
		}
	}
	return ""
}

// WithinDeadline reports whether a call under way was given a time limit that it has not reached.
func (p *Peer) WithinDeadline() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, call := range p.pending {
		if call.ctx != nil {
			if deadline, ok := call.ctx.Deadline(); ok && time.Now().Before(deadline) {
				return true
			}
		}
	}
	return false
}

// abortSignal mirrors one of JavaScript's until that is collected.
type abortSignal struct {
	context.Context
	abort context.CancelFunc
}

func (p *Peer) signal(id int64) *abortSignal {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.signals[id] == nil {
		ctx, abort := context.WithCancel(context.Background())
		p.signals[id] = &abortSignal{ctx, abort}
	}
	return p.signals[id]
}

// withSignal gives base's values and, if there is one, the signal's cancellation.
// That outlasts the call, whose result may go on using it.
func (p *Peer) withSignal(base context.Context, id int64) context.Context {
	if id == 0 {
		return base
	}
	return signalled{p.signal(id).Context, context.WithoutCancel(base)}
}

// waiter is how a context crosses as a field: as a call that returns when it has ended.
func (p *Peer) waiter(ctx context.Context) func(context.Context) {
	return func(context.Context) {
		select {
		case <-ctx.Done():
		case <-p.life.Done():
		}
	}
}

type signalled struct {
	context.Context
	values context.Context
}

func (s signalled) Value(key any) any {
	if value := s.Context.Value(key); value != nil {
		return value
	}
	return s.values.Value(key)
}
