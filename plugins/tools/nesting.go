package tools

import (
	"fmt"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var _ tool.Nesting = (*registry)(nil)

func (r *registry) MaxSubCalls() int { return max(1, r.config.MaxParallelSubCalls) }

// Inherit hides what is restricted now. A later restriction only refuses
// calls, so that the child's list of tools, and its cache, stay as they are.
func (r *registry) Inherit(c *kernel.Context, parent agent.Agent) error {
	scope := agent.ScopeOf(parent)
	for _, restriction := range r.restrictions.List(scope) {
		if restriction.Owner.Scope() != scope {
			continue
		}
		heir := c
		if tool.InPreset(restriction.Owner) {
			heir = tool.AsPreset(c)
		}
		if _, err := r.restrictions.Add(heir, "", restriction.Value); err != nil {
			return err
		}
	}
	_, err := r.Guard(c, func(call *tool.Call) (string, error) {
		if err := r.vetoOf(parent, call); err != nil {
			return err.Error(), nil
		}
		return "", nil
	})
	return err
}

// vetoOf reaches further ancestors through the guard that parent has inherited itself.
func (r *registry) vetoOf(parent agent.Agent, call *tool.Call) error {
	if e := r.find(call.Name, call.Agent); e != nil && !r.lends(parent, e, call.Scope()) {
		return fmt.Errorf("denied: the agent that started this one may not use %s", call.Name)
	}
	scope := agent.ScopeOf(parent)
	own := slices.DeleteFunc(slices.Clone(r.guards.List(scope)), func(guard *guardEntry) bool { return guard.Owner.Scope() != scope })
	return vetoBy(own, parent, call)
}

// lends reports whether parent lets the child of a scope use a tool.
func (r *registry) lends(parent agent.Agent, e *entry, child *kernel.Scope) bool {
	if e.Owner.Scope() != child {
		return r.find(e.Name, parent) == e
	}
	// Each agent runs its preset's rows anew, so only the name says that it is the same tool.
	return !tool.InPreset(e.Owner) || !slices.ContainsFunc(r.restrictions.List(agent.ScopeOf(parent)), func(limit *kernel.Entry[tool.Restriction]) bool {
		return !tool.InPreset(limit.Owner) && excludes(limit.Value, e.Name)
	})
}
