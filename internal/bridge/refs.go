package bridge

import (
	"context"
	"reflect"
	"runtime"
	"sync"

	"github.com/dsh/dsh/kernel"
)

// export is a Go value that JavaScript holds. It stays until JavaScript has
// collected every copy of the reference that was sent.
type export struct {
	value reflect.Value
	err   error
	// base is the context of the call that passed a function, which calls of it inherit.
	base context.Context
	drop func()

	key    any
	sent   int
	pinned bool
}

type identity struct {
	as    reflect.Type
	value any
}

type refs struct {
	mu      sync.Mutex
	last    int64
	exports map[int64]*export
	ids     map[any]int64
}

func (r *refs) add(e *export) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.insert(e)
}

func (r *refs) insert(e *export) int64 {
	r.last++
	e.sent = 1
	r.exports[r.last] = e
	return r.last
}

// addHandle gives equal values the same id, and reports whether this is the
// first time that the handle is pinned.
func (r *refs) addHandle(v reflect.Value, pin bool) (id int64, pinnedNow bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var key any
	if v.Comparable() {
		key = identity{v.Type(), v.Interface()}
	}
	if id = r.ids[key]; id != 0 {
		r.exports[id].sent++
	} else if id = r.insert(&export{value: detach(v), key: key}); key != nil {
		r.ids[key] = id
	}
	e := r.exports[id]
	pinnedNow = pin && !e.pinned
	e.pinned = e.pinned || pin
	return id, pinnedNow
}

// detach copies a value out of the field that holds it.
func detach(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (r *refs) get(id int64) *export {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.exports[id]
}

func (r *refs) release(id int64, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.exports[id]
	if e == nil {
		return
	}
	if e.sent -= count; e.sent <= 0 {
		delete(r.exports, id)
		delete(r.ids, e.key)
		if e.drop != nil {
			e.drop()
		}
	}
}

// lifetimeOf is how long JavaScript must keep the one proxy of a handle, which
// plugins use as a key of WeakMaps: as long as the context or the agent that it
// belongs to. It is nil for a handle that belongs to neither.
func lifetimeOf(handle any) context.Context {
	if scoped, ok := handle.(kernel.Scoped); ok && scoped.Scope() != nil {
		handle = scoped.Scope().Owner
	}
	if owner, ok := handle.(interface{ Ctx() *kernel.Context }); ok {
		handle = owner.Ctx()
	}
	if c, ok := handle.(*kernel.Context); ok && c != nil && c.Lifetime().Err() == nil {
		return c.Lifetime()
	}
	return nil
}

// Object is a JavaScript value that Go holds. JavaScript lets go of it when Go
// has, or when the plugin that owns it unloads.
type Object struct {
	peer  *Peer
	id    int64
	owner string
	as    reflect.Type
}

// Script returns o. Stubs embed an Object, and so are known by this method.
func (o *Object) Script() *Object { return o }

// newObject runs on the reader. If the value is the result of a call with a
// context, the call's AbortSignal goes on working for as long as the value lives.
func (p *Peer) newObject(wire reference, as reflect.Type) *Object {
	o := &Object{peer: p, id: wire.Script, owner: wire.Owner, as: as}
	stop := func() bool { return true }
	if p.answering != nil {
		stop = context.AfterFunc(p.answering, func() { p.out.send(&frame{Kind: "abort", Target: wire.Script}) })
	}
	runtime.AddCleanup(o, func(id int64) {
		stop()
		if p.life.Err() == nil {
			p.out.send(&frame{Kind: "release", Target: id})
		}
	}, o.id)
	return o
}
