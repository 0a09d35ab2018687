package kernel

import (
	"fmt"
	"slices"
)

// TableOptions describes a [Table].
type TableOptions struct {
	// Kind names an entry in messages, such as "tool".
	Kind string
	// Policy marks entries as policies: see [Context.AwaitPolicies].
	Policy bool
	// Changed, if set, is called after each addition and removal.
	Changed func()
}

// Table is a registry whose entries end with the plugins that added them.
// Entries are in tree order. One in an inner scope hides one of the same name
// further out; entries without a name neither clash nor hide.
type Table[T any] struct {
	options TableOptions
	entries *ordered[T]
	named   map[scopedName]*Entry[T] // guarded by the kernel's lock
	aside   map[scopedName]*Entry[T] // fallbacks whose name another holds; guarded likewise
}

type scopedName struct {
	scope *Scope
	name  string
}

// DuplicateError says that a name is taken in a table's scope.
type DuplicateError struct{ Kind, Name, Holder string }

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("%s %q is already registered by %s", e.Kind, e.Name, e.Holder)
}

// NewTable returns an empty table in c's tree.
func NewTable[T any](c *Context, options TableOptions) *Table[T] {
	return &Table[T]{options: options, entries: newOrdered[T](c.Kernel()), named: map[scopedName]*Entry[T]{}}
}

// Add registers value in c's scope until c unloads.
func (t *Table[T]) Add(c *Context, name string, value T) (Dispose, error) {
	e := &Entry[T]{Name: name, Value: value, Owner: c}
	if err := t.insert(e); err != nil {
		return nil, err
	}
	dispose := c.Defer(t.options.Kind+" "+name, func() {
		t.remove(e)
		t.notify()
	})
	t.notify()
	return dispose, nil
}

func (t *Table[T]) insert(e *Entry[T]) error {
	k, key := t.entries.kernel, scopedName{e.Owner.scope, e.Name}
	k.mu.Lock()
	defer k.mu.Unlock()
	if e.Owner.life.closed.Load() {
		return ErrClosed
	}
	if t.options.Policy {
		e.Owner.Fiber().markPolicy(e.Owner.scope)
	}
	if waiting := t.aside[key]; waiting != nil && e.Owner.IsFallback() {
		if !waiting.givesWayTo(e) {
			return &DuplicateError{t.options.Kind, e.Name, waiting.Owner.Fiber().id}
		}
		delete(t.aside, key)
	}
	switch held := t.named[key]; {
	case held == nil:
	case held.givesWayTo(e):
		t.entries.remove(held)
	case held.Owner.IsFallback() == e.Owner.IsFallback():
		return &DuplicateError{t.options.Kind, e.Name, held.Owner.Fiber().id}
	case held.Owner.IsFallback():
		t.setAside(key, held)
	default:
		t.entries.insert(e)
		t.setAside(key, e)
		return nil
	}
	if e.Name != "" {
		t.named[key] = e
	}
	t.entries.insert(e)
	return nil
}

// givesWayTo reports whether e is on its way out, so that a swap does not depend on timing.
func (e *Entry[T]) givesWayTo(next *Entry[T]) bool {
	return e.Owner.life != next.Owner.life && e.Owner.life.doomed()
}

func (t *Table[T]) setAside(key scopedName, e *Entry[T]) {
	if t.aside == nil {
		t.aside = map[scopedName]*Entry[T]{}
	}
	t.aside[key] = e
	t.entries.remove(e)
}

func (t *Table[T]) remove(e *Entry[T]) {
	k, key := t.entries.kernel, scopedName{e.Owner.scope, e.Name}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch fallback := t.aside[key]; {
	case fallback == e:
		delete(t.aside, key)
	case t.named[key] != e:
	case fallback == nil:
		delete(t.named, key)
	default:
		delete(t.aside, key)
		t.named[key] = fallback
		t.entries.restore(fallback)
	}
	t.entries.remove(e)
}

func (t *Table[T]) notify() {
	if t.options.Changed != nil {
		t.options.Changed()
	}
}

// Get returns the entry that name means in scope, or nil.
func (t *Table[T]) Get(scope *Scope, name string) *Entry[T] {
	k := t.entries.kernel
	k.mu.Lock()
	defer k.mu.Unlock()
	for ; ; scope = scope.Parent {
		if e := t.named[scopedName{scope, name}]; e != nil || scope == nil {
			return e
		}
	}
}

// List returns the entries that scope sees. The caller must not change the slice.
func (t *Table[T]) List(scope *Scope) []*Entry[T] {
	all := t.entries.list()
	if !slices.ContainsFunc(all, func(e *Entry[T]) bool { return e.Owner.scope != nil }) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(e *Entry[T]) bool {
		return !e.Owner.scope.Encloses(scope) || e.Name != "" && t.Get(scope, e.Name) != e
	})
}

// Version differs after any change, so that what is derived from the table can be cached.
func (t *Table[T]) Version() uint64 { return t.entries.version() }
