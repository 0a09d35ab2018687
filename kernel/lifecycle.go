package kernel

import (
	"context"
	"slices"

	"github.com/dsh/dsh/internal/stack"
)

// review moves f toward what has been asked of it. The lock is held.
func (k *Kernel) review(f *Fiber) {
	if leaving := k.move(f); leaving != nil {
		go leaving.unload()
	}
}

// move is review for a caller that unloads the run which has begun to leave, if one has.
func (k *Kernel) move(f *Fiber) (leaving *life) {
	switch {
	case f.life != nil:
		if f.life.leaving || !f.life.stale() {
			return nil
		}
		if f.driven {
			// Its Setup is still running; load undoes it on return.
			f.life.cancel(ErrClosed)
			return nil
		}
		f.driven = true
		k.driven++
		f.life.beginLeaving()
		return f.life
	case f.disposed || f.fork:
		k.remove(f)
	case f.err != nil:
		f.state = Failed
	default:
		f.state = Pending
		if !f.queued && f.startable() {
			f.queued = true
			place, _ := slices.BinarySearchFunc(k.queue, f, compareInTree)
			k.queue = slices.Insert(k.queue, place, f)
		}
	}
	return nil
}

// stale reports whether this run is no longer the one that is wanted.
func (l *life) stale() bool {
	if l.leaving || l.fiber.disposed || l.revision != l.fiber.revision {
		return true
	}
	for _, provider := range l.bindings {
		if provider.withdrawn {
			return true
		}
	}
	return false
}

// doomed reports whether this run, or one that encloses it, is going to unload.
func (l *life) doomed() bool {
	return l.stale() || l.fiber.parent != nil && l.fiber.parent.life.doomed()
}

func (f *Fiber) startable() bool {
	return !f.disposed && f.err == nil && !f.parent.life.doomed() && len(f.missing()) == 0
}

func (k *Kernel) remove(f *Fiber) {
	f.disposed, f.state = true, Disposed
	k.forgetNeeds(f)
	if f.element != nil {
		f.parent.life.take(f.element)
	}
}

func compareInTree(x, y *Fiber) int {
	var a, b [8]int
	return slices.Compare(x.appendPath(a[:0]), y.appendPath(b[:0]))
}

// passTurn gives a free turn to the queued fiber that comes first in the tree. The caller loads it.
func (k *Kernel) passTurn() *life {
	for k.turn == nil && k.holds == 0 && len(k.queue) > 0 {
		first := k.queue[0]
		k.queue[0], k.queue = nil, k.queue[1:]
		if first.queued = false; first.startable() {
			first.life = newLife(first, first.bind())
			first.life.plugin, first.life.config = first.plugin, first.config
			first.state, first.driven = Loading, true
			k.driven++
			k.turn = first.life
			return first.life
		}
	}
	return nil
}

// loadInTurn goes on to the fibers that follow, as a new goroutine costs more than most setups.
func (l *life) loadInTurn() {
	stack.Reserve()
	for l != nil {
		l = l.load()
	}
}

// load runs Setup, and undoes it if it failed or is no longer wanted. It may be handed the next turn.
func (l *life) load() (next *life) {
	f, k := l.fiber, l.fiber.kernel
	c := &Context{life: l, scope: f.parent.scope, values: f.parent.values}
	err := f.protect(func() error { return setUp(c, l.plugin, l.config) })

	var undo bool
	k.update(func() {
		if k.turn == l {
			k.turn = nil
		}
		stale := l.stale()
		if undo = stale || err != nil; undo {
			if !stale {
				f.err = err
			}
			l.beginLeaving()
			return
		}
		f.state, f.driven = Active, false
		k.driven--
		for _, provision := range l.provisions {
			k.reviewConsumers(provision.slot)
		}
		next = k.passTurn()
	})
	if undo {
		l.unload()
	}
	return next
}

func setUp(c *Context, plugin *Plugin, config any) (err error) {
	if compute, ok := config.(ConfigFunc); ok {
		if config, err = compute(c); err != nil {
			return err
		}
	}
	setup, err := plugin.prepare(config)
	if err != nil {
		return err
	}
	return setup(c)
}

// beginLeaving is the part of unloading that happens at once, under the lock.
func (l *life) beginLeaving() {
	k := l.fiber.kernel
	l.leaving, l.fiber.state = true, Unloading
	k.unsettlePolicies(l.fiber)
	for _, provision := range l.provisions {
		k.withdraw(provision)
	}
}

func (l *life) unload() {
	f, k := l.fiber, l.fiber.kernel
	k.mu.Lock()
	_ = k.await(context.Background(), func() bool { return l.consumers == 0 })
	l.closed.Store(true)
	k.mu.Unlock()

	l.cancel(ErrClosed)
	l.drain()
	l.undoAll()

	k.update(func() {
		for _, provider := range l.bindings {
			provider.owner.consumers--
		}
		f.life, f.driven = nil, false
		k.driven--
		k.review(f)
	})
}
