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
		if restriction.Owner.Scope() == scope {
			if _, err := r.restrictions.Add(c, "", restriction.Value); err != nil {
				return err
			}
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
	if e := r.find(call.Name, call.Agent); e != nil && e.Owner.Scope() != call.Scope() && r.find(call.Name, parent) != e {
		return fmt.Errorf("denied: the agent that started this one may not use %s", call.Name)
	}
	scope := agent.ScopeOf(parent)
	own := slices.DeleteFunc(slices.Clone(r.guards.List(scope)), func(guard *guardEntry) bool { return guard.Owner.Scope() != scope })
	return vetoBy(own, parent, call)
}
