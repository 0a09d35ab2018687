// Package sessions provides the sessions service: the sessions that are open in this process.
package sessions

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Plugin provides [session.Service].
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-session",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return session.Service.Provide(c, &registry{c: c})
	},
})

type registry struct {
	c    *kernel.Context
	mu   sync.Mutex
	live []*session.Session
}

func (r *registry) Create(c *kernel.Context, id string, options session.CreateOptions) (*session.Session, error) {
	if id == "" {
		id = "session-" + uuid.NewString()
	}
	header := options.Meta
	header.ID, header.CreatedAt = id, time.Now().UnixMilli()
	s := session.New(c, header)
	r.mu.Lock()
	r.live = append(r.live, s)
	r.mu.Unlock()
	c.Defer("session "+id, func() {
		r.mu.Lock()
		r.live = slices.DeleteFunc(r.live, func(other *session.Session) bool { return other == s })
		r.mu.Unlock()
		session.Disposed.Emit(c, s)
	})
	session.Created.Emit(c, s)
	return s, nil
}

func (r *registry) Resume(context.Context, *kernel.Context, string) (*session.Session, error) {
	return nil, errors.ErrUnsupported
}

func (r *registry) Fork(*kernel.Context, *session.Session, *int, string) (*session.Session, error) {
	return nil, errors.ErrUnsupported
}

func (r *registry) Get(id string) *session.Session {
	for _, s := range r.List() {
		if s.ID() == id {
			return s
		}
	}
	return nil
}

func (r *registry) List() []*session.Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.live)
}

func (r *registry) Flush(ctx context.Context, s *session.Session) error {
	return errors.Join(s.Commit(session.Synced), session.Flushing.Run(ctx, r.c, s))
}
