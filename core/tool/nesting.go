package tool

import (
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// Nesting is what a [Tools] offers for calls that are made on another's behalf.
// Without it no agent can start a child in this process.
type Nesting interface {
	// Inherit binds the agent of c by the restrictions and guards of parent's
	// own scope, present and future.
	Inherit(c *kernel.Context, parent agent.Agent) error
	// MaxSubCalls is how many of a program's calls may overlap.
	MaxSubCalls() int
}

type presetKey struct{}

// AsPreset derives the context for the rows of a preset. They share their agent's
// scope, but the agent inherits their tools: its restrictions apply to them.
func AsPreset(c *kernel.Context) *kernel.Context { return c.WithValue(presetKey{}, c.Scope()) }

// InPreset reports whether c comes from [AsPreset], for the scope that c is in.
func InPreset(c *kernel.Context) bool { return c.Value(presetKey{}) == any(c.Scope()) }
