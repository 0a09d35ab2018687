package subagents

import (
	"context"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// leashes ties children to their parents.
type leashes struct {
	listen sync.Once
	held   session.Local[leash]
}

// leash is a context that ends when one parent is cancelled.
type leash struct {
	sync.Mutex
	ctx  context.Context
	pull context.CancelFunc
}

// hold derives a context that also ends when parent is cancelled or disposed, or c unloads.
func (l *leashes) hold(ctx context.Context, c *kernel.Context, parent agent.Agent) (_ context.Context, release func()) {
	// A run without children does not pay for a listener on every event.
	l.listen.Do(func() {
		session.Appended.On(c, l.watch, kernel.Global)
		agent.Cancelled.On(c, func(cancelled agent.Subject) { l.pull(cancelled.Agent.Session()) }, kernel.Global)
	})
	held := l.held.Of(parent.Session())
	held.Lock()
	defer held.Unlock()
	if held.ctx == nil {
		held.ctx, held.pull = context.WithCancel(parent.Ctx().Lifetime())
	}
	ctx, cancel := context.WithCancel(ctx)
	untie, unwatch := context.AfterFunc(held.ctx, cancel), context.AfterFunc(c.Lifetime(), cancel)
	return ctx, func() { untie(); unwatch(); cancel() }
}

// watch catches the children that a turn started while it was being cancelled.
func (l *leashes) watch(appended session.Appendix) {
	if end, ok := session.TurnEnd.Of(appended.Event); ok && end.Reason.Kind == session.Aborted {
		l.pull(appended.Session)
	}
}

func (l *leashes) pull(parent *session.Session) {
	held := l.held.Of(parent)
	held.Lock()
	defer held.Unlock()
	if held.ctx != nil {
		held.pull()
		held.ctx = nil
	}
}
