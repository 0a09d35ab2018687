package kernel

import (
	"context"
	"errors"
	"sync"

	"github.com/dsh/dsh/internal/stack"
)

// ListenOption changes how a listener is registered.
type ListenOption int

const (
	// Prepend puts the listener before those without it.
	Prepend ListenOption = 1 << iota
	// Global makes a scoped listener hear every scope.
	Global
	// Last puts the listener after those without it, wherever its row is. It is for
	// one that answers without calling next, which would hide every later row's.
	Last
)

type listener struct {
	callback any
	global   bool
}

func listen(c *Context, name string, policy bool, callback any, options []ListenOption) Dispose {
	var flags ListenOption
	for _, option := range options {
		flags |= option
	}
	k := c.Kernel()
	stored, ok := k.events.Load(name)
	if !ok {
		stored, _ = k.events.LoadOrStore(name, newOrdered[listener](k))
	}
	listeners := stored.(*ordered[listener])
	e := &Entry[listener]{Value: listener{callback, flags&Global != 0}, Owner: c, prepend: flags&Prepend != 0, last: flags&Last != 0}
	k.mu.Lock()
	switch {
	case policy && e.Value.global:
		c.Fiber().markPolicy(nil)
	case policy:
		c.Fiber().markPolicy(c.scope)
	}
	listeners.insert(e)
	k.mu.Unlock()
	return c.Defer("listener "+name, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		listeners.remove(e)
	})
}

// audience is the listeners of one dispatch that have not been called yet.
type audience struct {
	rest   []*Entry[listener]
	scope  *Scope
	scoped bool
}

func audienceOf[P any](c *Context, name string, payload P) audience {
	a := audience{rest: listenersOf(c, name)}
	if len(a.rest) > 0 {
		if s, ok := any(payload).(Scoped); ok {
			a.scope, a.scoped = s.Scope(), true
		}
	}
	return a
}

func listenersOf(c *Context, name string) []*Entry[listener] {
	if stored, ok := c.Kernel().events.Load(name); ok {
		return stored.(*ordered[listener]).list()
	}
	return nil
}

// enterNext returns the next listener that hears the event, or nil. Its plugin
// is held open until the caller passes it to finish.
func (a *audience) enterNext() *Entry[listener] {
	for len(a.rest) > 0 {
		e := a.rest[0]
		a.rest = a.rest[1:]
		hears := !a.scoped || e.Value.global || e.Owner.scope.Encloses(a.scope)
		if hears && !e.removed.Load() && e.Owner.life.enter() {
			return e
		}
	}
	return nil
}

func finish(e *Entry[listener], call func() error) error {
	defer e.Owner.life.leave()
	return e.Owner.Fiber().protect(call)
}

// Event tells listeners of something, in order. Their faults are logged and
// never reach the emitter.
type Event[P any] struct{ Name string }

// On listens until c unloads.
func (ev Event[P]) On(c *Context, callback func(P), options ...ListenOption) Dispose {
	return listen(c, ev.Name, false, callback, options)
}

// Emit calls each listener.
func (ev Event[P]) Emit(c *Context, payload P) {
	a := audienceOf(c, ev.Name, payload)
	for e := a.enterNext(); e != nil; e = a.enterNext() {
		e.Owner.Fiber().report(finish(e, func() error {
			e.Value.callback.(func(P))(payload)
			return nil
		}))
	}
}

// Parallel runs all listeners at once and waits for them.
type Parallel[P any] struct{ Name string }

// On listens until c unloads.
func (ev Parallel[P]) On(c *Context, callback func(context.Context, P) error, options ...ListenOption) Dispose {
	return listen(c, ev.Name, false, callback, options)
}

// Run returns the listeners' errors, joined in their order.
func (ev Parallel[P]) Run(ctx context.Context, c *Context, payload P) error {
	a := audienceOf(c, ev.Name, payload)
	errs := make([]error, len(a.rest))
	var running sync.WaitGroup
	for e := a.enterNext(); e != nil; e = a.enterNext() {
		err := &errs[len(errs)-len(a.rest)-1]
		running.Go(func() {
			stack.Reserve()
			*err = finish(e, func() error { return e.Value.callback.(func(context.Context, P) error)(ctx, payload) })
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

// Serial asks listeners one after another until one answers or fails.
type Serial[P any, R comparable] struct{ Name string }

// On listens until c unloads. The zero R is no answer.
func (ev Serial[P, R]) On(c *Context, callback func(context.Context, P) (R, error), options ...ListenOption) Dispose {
	return listen(c, ev.Name, false, callback, options)
}

// Run returns the first answer, or the zero R.
func (ev Serial[P, R]) Run(ctx context.Context, c *Context, payload P) (answer R, err error) {
	var none R
	a := audienceOf(c, ev.Name, payload)
	for e := a.enterNext(); e != nil; e = a.enterNext() {
		err = finish(e, func() (err error) {
			answer, err = e.Value.callback.(func(context.Context, P) (R, error))(ctx, payload)
			return err
		})
		if err != nil || answer != none {
			break
		}
	}
	return answer, err
}

// Next runs the rest of a waterfall. It may be called again, for a retry.
type Next[R any] = func(context.Context) (R, error)

// Waterfall wraps an operation in its listeners, the first outermost.
type Waterfall[P, R any] struct {
	Name string
	// Policy marks listeners as policies: see [Context.AwaitPolicies].
	Policy bool
	// Default is what the last listener's next gives in a Run without a last step.
	Default R
}

// On listens until c unloads. A listener that does not call next skips the rest.
func (ev Waterfall[P, R]) On(c *Context, callback func(context.Context, P, Next[R]) (R, error), options ...ListenOption) Dispose {
	return listen(c, ev.Name, ev.Policy, callback, options)
}

// Heard reports whether anyone listens, so that costly preparation can be skipped.
func (ev Waterfall[P, R]) Heard(c *Context) bool { return len(listenersOf(c, ev.Name)) > 0 }

// Run passes payload through the listeners to last, or to the default if that is nil.
func (ev Waterfall[P, R]) Run(ctx context.Context, c *Context, payload P, last Next[R]) (R, error) {
	return ev.descend(ctx, audienceOf(c, ev.Name, payload), payload, last)
}

// RunOwn is [Waterfall.Run] for the listeners of exactly one scope, whatever the
// payload's. It lets a scope submit to another's listeners without lying within it.
func (ev Waterfall[P, R]) RunOwn(ctx context.Context, c *Context, scope *Scope, payload P, last Next[R]) (R, error) {
	var own audience
	for _, e := range listenersOf(c, ev.Name) {
		if e.Owner.scope == scope && !e.Value.global {
			own.rest = append(own.rest, e)
		}
	}
	return ev.descend(ctx, own, payload, last)
}

func (ev *Waterfall[P, R]) descend(ctx context.Context, a audience, payload P, last Next[R]) (result R, err error) {
	e := a.enterNext()
	switch {
	case e == nil && last == nil:
		return ev.Default, nil
	case e == nil:
		return last(ctx)
	}
	next := func(ctx context.Context) (R, error) {
		// While it waits here the listener is not running, so a long operation
		// does not hold up its plugin's reload.
		e.Owner.life.leave()
		defer e.Owner.life.running.Add(1)
		return ev.descend(ctx, a, payload, last)
	}
	err = finish(e, func() (err error) {
		handler, erased := e.Value.callback.(Handler)
		if !erased {
			result, err = e.Value.callback.(func(context.Context, P, Next[R]) (R, error))(ctx, payload, next)
			return err
		}
		var onward Next[any]
		if last != nil || len(a.rest) > 0 {
			onward = func(ctx context.Context) (any, error) { return next(ctx) }
		}
		answer, err := handler(ctx, payload, onward)
		result = as[R](answer)
		return err
	})
	return result, err
}
