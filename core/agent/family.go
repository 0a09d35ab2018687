package agent

import (
	"iter"

	"github.com/dsh/dsh/kernel"
)

type parentKey struct{}

// Under returns the context with which to create or resume a child of parent.
// The child ends with its parent, and [Parent] finds it to the last.
func Under(parent Agent) *kernel.Context { return parent.Ctx().WithValue(parentKey{}, parent) }

// Parent returns the agent that delegated to a, or nil. It is nil too for a
// child's session that a user has opened on its own.
func Parent(a Agent) Agent {
	if a == nil {
		return nil
	}
	header := a.Session().Header()
	if header.DelegationDepth == 0 {
		return nil
	}
	parent, _ := a.Ctx().Value(parentKey{}).(Agent)
	if parent == nil || parent.ID() != header.ParentSession {
		parent = nil
		if agents, ok := Service.Lookup(a.Ctx()); ok {
			parent = agents.Get(header.ParentSession)
		}
	}
	// Depth must fall, so that no headers can make a circle.
	if parent == nil || parent.Session().Header().DelegationDepth >= header.DelegationDepth {
		return nil
	}
	return parent
}

// Lineage yields a, its parent, and so on. A limit that is set on any of them binds a.
func Lineage(a Agent) iter.Seq[Agent] {
	return func(yield func(Agent) bool) {
		for next := a; next != nil && yield(next); {
			next = Parent(next)
		}
	}
}

// TopLevel reports whether an agent works for the user and not for another agent.
func TopLevel(a Agent) bool { return a == nil || a.Session().Header().DelegationDepth == 0 }

// Eldest returns the last of a's [Lineage]: the agent that works for the user.
func Eldest(a Agent) Agent {
	for ancestor := range Lineage(a) {
		a = ancestor
	}
	return a
}
