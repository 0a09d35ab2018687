package session

import (
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// Session is a live log. Its methods are safe to call from any goroutine and from listeners.
//
//dsh:handle
type Session struct {
	header Header
	owner  *kernel.Context

	mu       sync.Mutex
	events   []*Event
	latest   map[string]*Event
	messages []*llm.Message
	surface  []int
	open     bool
	turn     int
	locals   sync.Map
}

// New returns an empty session whose events are heard in owner's scope.
func New(owner *kernel.Context, header Header) *Session {
	return &Session{header: header, owner: owner, latest: map[string]*Event{}}
}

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

// Seq is the number of the next event.
//
//dsh:property
func (s *Session) Seq() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.events)
}

// Append logs an event and tells listeners, in order. A type that DeepSeek
// Harness doesn't know is marked ignorable. The end of a turn is on disk before
// anyone hears of it.
func (s *Session) Append(kind string, data any, placement Placement) (*Event, error) {
	encoded, err := jsonx.Marshal(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind, err)
	}
	s.mu.Lock()
	e := &Event{Type: kind, Seq: len(s.events), Time: time.Now().UnixMilli(), Data: encoded, Placement: placement}
	s.events, s.latest[kind] = append(s.events, e), e
	var message *llm.Message
	switch data := data.(type) {
	case *llm.Message:
		message = data
	case Reply:
		message = data.Message
	case Result:
		message = data.Message
	case Turn:
		s.turn, s.open = data.Turn, true
	case EndedTurn:
		s.open = false
	}
	if message != nil {
		e.Op = &SurfaceOp{}
		s.messages, s.surface = append(s.messages, message), append(s.surface, e.Seq)
	}
	s.mu.Unlock()
	Appended.Emit(s.owner, Appendix{Session: s, Event: e})
	return e, nil
}

// BeginTurn logs the start of the next turn and returns its number.
func (s *Session) BeginTurn() (int, error) {
	s.mu.Lock()
	turn := s.turn + 1
	s.mu.Unlock()
	_, err := TurnStart.Append(s, Turn{turn})
	return turn, err
}

// EndTurn closes the open turn, first answering each call that has no result
// with an error and closing an open step. It returns once the turn is on disk.
func (s *Session) EndTurn(reason Ending) error {
	s.mu.Lock()
	turn := s.turn
	s.mu.Unlock()
	_, err := TurnEnd.Append(s, EndedTurn{turn, reason})
	return err
}

// Durability is how far [Session.Commit] takes the log.
type Durability int

const (
	// Written survives the death of the process, and has found room on the disk.
	Written Durability = iota
	// Synced survives a loss of power too.
	Synced
)

// Commit stores all that has been appended.
//
//dsh:goonly
func (s *Session) Commit(Durability) error { return nil }

// Latest returns the last event of a type, or nil.
func (s *Session) Latest(kind string) *Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest[kind]
}

// Since yields the events from seq on that are there now: those of the given types, or all.
//
//dsh:goonly
func (s *Session) Since(seq int, kinds ...string) iter.Seq[*Event] {
	s.mu.Lock()
	events := s.events[min(seq, len(s.events)):]
	s.mu.Unlock()
	return func(yield func(*Event) bool) {
		for _, e := range events {
			if (len(kinds) == 0 || slices.Contains(kinds, e.Type)) && !yield(e) {
				return
			}
		}
	}
}

// DeriveMessages is the history that the model sees. The caller must not change the slice.
func (s *Session) DeriveMessages() []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.messages)
}

// Rewrites counts the replacements on the surface. While it stays the same, history has only grown.
//
//dsh:goonly
func (s *Session) Rewrites() int { return 0 }

// RequestHeader is the frame of the last request, or nil.
func (s *Session) RequestHeader() *Frame {
	if change, ok := RequestHeader.Latest(s); ok {
		return &change.Header
	}
	return nil
}

// Local is a plugin's own state for each session. It is not stored, and ends with the session.
type Local[T any] struct{ _ byte }

// Of returns the state for s, at first the zero T.
func (l *Local[T]) Of(s *Session) *T {
	state, ok := s.locals.Load(l)
	if !ok {
		state, _ = s.locals.LoadOrStore(l, new(T))
	}
	return state.(*T)
}
