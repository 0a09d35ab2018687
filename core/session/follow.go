package session

import (
	"context"
	"iter"
	"sync"
)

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

// Fold derives state from each session's log, passing every event to Apply
// once, when the state is next asked for. So the state is the same whether the
// session is live, resumed or forked.
type Fold[T any] struct {
	// Kinds are the types of event that Apply gets; none means all.
	Kinds []string
	// From, if set, gives the seq to start at, such as the header's SeedLength.
	From func(*Session) int
	// Apply changes the state, at first the zero T. It must not use the fold.
	Apply func(state *T, e *Event)

	folded Local[folded[T]]
}

type folded[T any] struct {
	sync.Mutex
	state T
	next  int
}

// Of returns a shallow copy of the state. If Apply changes maps or slices in place, use [Fold.Read].
func (f *Fold[T]) Of(s *Session) (state T) {
	f.Read(s, func(current *T) { state = *current })
	return state
}

// Read shows the state to read, during which it does not change.
func (f *Fold[T]) Read(s *Session, read func(*T)) {
	at := f.folded.Of(s)
	at.Lock()
	defer at.Unlock()
	if at.next == 0 && f.From != nil {
		at.next = f.From(s)
	}
	log := s.Log()
	for e := range log.Since(at.next, f.Kinds...) {
		at.next = e.Seq + 1 // first, so that an Apply that panics does not see the event again
		f.Apply(&at.state, e)
	}
	at.next = max(at.next, log.Len())
	read(&at.state)
}

// Cursor follows a log at its reader's own pace: it loses nothing and holds
// nobody up. It is for one goroutine.
type Cursor struct {
	session *Session
	seq     int
}

// Follow returns a cursor whose first event is the one with seq.
//
//dsh:goonly
func (s *Session) Follow(seq int) *Cursor { return &Cursor{s, max(seq, 0)} }

// Next waits for events that it has not returned yet and yields them all. Once
// there are none left it returns [ErrClosed] for a closed session, or ctx's error.
func (c *Cursor) Next(ctx context.Context) (iter.Seq[*Event], error) {
	for {
		log, changed := c.session.watch()
		switch from := c.seq; {
		case from < log.Len():
			c.seq = log.Len()
			return log.Since(from), nil
		case changed == nil:
			return nil, ErrClosed
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// watch returns the log and a channel that is closed when it changes, or nil if it never will.
func (s *Session) watch() (Log, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil && !s.closed {
		s.changed = make(chan struct{})
	}
	return s.history.log, s.changed
}

func (s *Session) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}
