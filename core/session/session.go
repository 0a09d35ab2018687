package session

import (
	"bytes"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

// Session is a live log. Its methods are safe to call from any goroutine and from listeners.
//
//dsh:handle
type Session struct {
	header    Header
	owner     *kernel.Context
	writer    Writer
	firstLive int
	locals    sync.Map

	// storing is held across calls of the writer, and taken before mu.
	storing sync.Mutex

	mu      sync.Mutex
	history *History
	closed  bool
	// fault is the error of the last write, until one succeeds.
	fault error
	// batch is set while events wait for a write.
	batch *time.Timer
	// changed, if set, is closed at the next event.
	changed chan struct{}
	// heard counts the events that listeners have been given. At most one
	// goroutine is delivering, and it tells delivered when it stops.
	heard      int
	hushes     int
	delivering bool
	delivered  sync.Cond
	scratch    []byte
}

// Open brings a history to life, with its events heard in owner's scope. A turn
// that is still open is closed as interrupted. The session takes over h and
// writer, and without a writer lives in memory only.
func Open(owner *kernel.Context, h *History, writer Writer) *Session {
	h.Repair()
	s := &Session{header: h.header, owner: owner, writer: writer, history: h, firstLive: h.log.Len()}
	s.delivered.L = &s.mu
	if s.firstLive > 0 {
		if !EndSeed.is(h.log.At(s.firstLive - 1)) {
			h.addOwn(string(EndSeed), struct{}{}, time.Now().UnixMilli(), Placement{})
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.schedule()
	}
	s.heard = h.log.Len()
	return s
}

// Observe is [Open] for reading a session that another process is writing: an open turn stays open.
func Observe(owner *kernel.Context, h *History) *Session {
	s := &Session{header: h.header, owner: owner, history: h, firstLive: h.log.Len(), heard: h.log.Len()}
	s.delivered.L = &s.mu
	return s
}

// New returns an empty session that lives in memory only.
func New(owner *kernel.Context, header Header) *Session { return Open(owner, NewHistory(header), nil) }

// ID names the session.
//
//dsh:property
func (s *Session) ID() string { return s.header.ID }

// Header identifies the session.
//
//dsh:property
func (s *Session) Header() Header { return s.header }

// Scope implements [kernel.Scoped].
//
//dsh:goonly
func (s *Session) Scope() *kernel.Scope { return s.owner.Scope() }

// FirstLiveSeq is the number of events that the session was opened with.
//
//dsh:property
func (s *Session) FirstLiveSeq() int { return s.firstLive }

// Seq is the number of the next event.
//
//dsh:property
func (s *Session) Seq() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history.log.Len()
}

// Log is the events that are there now.
//
//dsh:goonly
func (s *Session) Log() Log {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history.log
}

// Events lists every event. It unpacks the whole log: Go code uses [Session.Since] or a [Fold].
//
//dsh:property
func (s *Session) Events() []*Event {
	log := s.Log()
	return log.events(0)
}

// EventsFrom lists the events from seq on, for a reader that keeps a cursor.
func (s *Session) EventsFrom(seq int) []*Event {
	log := s.Log()
	return log.events(seq)
}

// EventPage is at most count events from seq on, as a JSON list, for a reader that must not hold the text of all at once.
func (s *Session) EventPage(seq, count int) jsontext.Value {
	page := []byte{'['}
	for e := range s.Log().Since(seq) {
		if count--; count < 0 {
			break
		}
		page = e.AppendLine(page)
		page[len(page)-1] = ','
	}
	return append(bytes.TrimSuffix(page, []byte(",")), ']')
}

// Latest returns the last event of a type, or nil.
func (s *Session) Latest(kind string) *Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history.latest[kind]
}

// Since yields the events from seq on that are there now: those of the given types, or all.
//
//dsh:goonly
func (s *Session) Since(seq int, kinds ...string) iter.Seq[*Event] {
	return s.Log().Since(seq, kinds...)
}

// DeriveMessages is the history that the model sees. The caller must not change the slice.
func (s *Session) DeriveMessages() []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history.Messages()
}

// Nodes is the surface with its events and messages. The caller must not change the slice.
//
//dsh:goonly
func (s *Session) Nodes() []Node {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history.surface.derive()
	return slices.Clip(s.history.surface.nodes)
}

// Surface lists the seqs of the events that the model sees.
//
//dsh:property
func (s *Session) Surface() Surface {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := &s.history.surface
	seqs := make([]int, len(current.nodes))
	for i, node := range current.nodes {
		seqs[i] = node.Seq
	}
	return Surface{seqs, current.rewrites}
}

// Rewrites counts the replacements on the surface. While it stays the same, history has only grown.
//
//dsh:goonly
func (s *Session) Rewrites() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history.surface.rewrites
}

// RequestHeader is the frame of the last request, or nil.
func (s *Session) RequestHeader() *Frame {
	if change, ok := RequestHeader.Latest(s); ok {
		return &change.Header
	}
	return nil
}

// RequestContext is the model of the last request, or nil.
func (s *Session) RequestContext() *RequestedModel {
	if model, ok := RequestContext.Latest(s); ok {
		return &model
	}
	return nil
}
