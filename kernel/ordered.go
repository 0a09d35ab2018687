package kernel

import (
	"slices"
	"sync/atomic"
)

// Entry is one registration, with the context that made it.
type Entry[T any] struct {
	Name  string
	Value T
	Owner *Context

	position int
	prepend  bool
	last     bool
	removed  atomic.Bool
}

// ordered holds registrations in tree order. Readers share an immutable
// snapshot, which the first of them rebuilds after a change.
type ordered[T any] struct {
	kernel   *Kernel
	entries  map[*Entry[T]]struct{} // guarded by the kernel's lock
	changes  atomic.Uint64
	snapshot atomic.Pointer[snapshot[T]]
}

type snapshot[T any] struct {
	version uint64
	entries []*Entry[T]
}

func newOrdered[T any](k *Kernel) *ordered[T] {
	return &ordered[T]{kernel: k, entries: map[*Entry[T]]struct{}{}}
}

// insert and remove are called with the lock held.
func (o *ordered[T]) insert(e *Entry[T]) {
	l := e.Owner.life
	l.positions++
	e.position = l.positions
	o.restore(e)
}

// restore puts an entry in the place that it had.
func (o *ordered[T]) restore(e *Entry[T]) {
	e.removed.Store(false)
	o.entries[e] = struct{}{}
	o.changes.Add(1)
}

func (o *ordered[T]) remove(e *Entry[T]) {
	e.removed.Store(true)
	delete(o.entries, e)
	o.changes.Add(1)
	o.snapshot.Store(nil)
}

func (o *ordered[T]) version() uint64 { return o.changes.Load() + o.kernel.orderEpoch.Load() }

func (o *ordered[T]) list() []*Entry[T] {
	if s := o.snapshot.Load(); s != nil && s.version == o.version() {
		return s.entries
	}
	o.kernel.mu.Lock()
	defer o.kernel.mu.Unlock()
	paths := make(map[*Entry[T]][]int, len(o.entries))
	entries := make([]*Entry[T], 0, len(o.entries))
	for e := range o.entries {
		paths[e] = append(e.Owner.Fiber().appendPath(nil), e.position)
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *Entry[T]) int {
		switch {
		case a.prepend && b.prepend:
			return slices.Compare(paths[b], paths[a])
		case a.prepend:
			return -1
		case b.prepend, a.last && !b.last:
			return 1
		case b.last && !a.last:
			return -1
		}
		return slices.Compare(paths[a], paths[b])
	})
	o.snapshot.Store(&snapshot[T]{o.version(), entries})
	return entries
}
