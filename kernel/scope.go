package kernel

import "sync/atomic"

// Scope narrows whom a registration concerns. Scopes nest, and nil is the
// global scope that encloses all others.
type Scope struct {
	Parent *Scope
	// Owner is what the scope stands for, such as an agent.
	Owner any

	policyChanged atomic.Uint64
}

// Scoped is an event payload that concerns one scope. It is heard by listeners
// in that scope and in those that enclose it.
type Scoped interface{ Scope() *Scope }

// Encloses reports whether inner is s or lies within it.
func (s *Scope) Encloses(inner *Scope) bool {
	for ; inner != s; inner = inner.Parent {
		if inner == nil {
			return false
		}
	}
	return true
}

// Scope is where c's registrations apply.
func (c *Context) Scope() *Scope { return c.scope }

// In derives a context whose registrations apply in scope and still end with c.
func (c *Context) In(scope *Scope) *Context {
	return &Context{life: c.life, scope: scope, values: c.values}
}
