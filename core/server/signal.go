package server

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/jsonx"
)

// Pace is the least time between two items of a stream that follows a [Signal].
const Pace = 25 * time.Millisecond

// Signal tells streams that something has changed, and never waits for them. Its zero value is ready.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Notify wakes every follower.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Follow calls update now and after changes, many of which may count as one, until it fails or ctx ends.
func (s *Signal) Follow(ctx context.Context, update func() error) error {
	for {
		s.mu.Lock()
		if s.next == nil {
			s.next = make(chan struct{})
		}
		changed := s.next
		s.mu.Unlock()
		if err := update(); err != nil {
			return err
		}
		time.Sleep(Pace)
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Mirror sends a value now, and again whenever it differs after a change.
func (s *Signal) Mirror(ctx context.Context, send Send, value func() any) error {
	var last []byte
	return s.Follow(ctx, func() error {
		now, err := jsonx.Marshal(value())
		if err != nil || bytes.Equal(now, last) {
			return err
		}
		last = now
		return send(now)
	})
}
