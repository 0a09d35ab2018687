package tools

import (
	"fmt"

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
	_, err := r.Guard(c, func(call *tool.Call) (string, error) { return r.vetoOf(parent, call) })
	return err
}

// vetoOf reaches further ancestors through the guard that parent has inherited itself.
func (r *registry) vetoOf(parent agent.Agent, call *tool.Call) (reason string, err error) {
	if e := r.find(call.Name, call.Agent); e != nil && e.Owner.Scope() != call.Scope() && r.find(call.Name, parent) != e {
		return fmt.Sprintf("denied: the agent that started this one may not use %s", call.Name), nil
	}
	scope := agent.ScopeOf(parent)
	for _, guard := range r.guards.List(scope) {
		if guard.Owner.Scope() != scope {
			continue
		}
		err = guard.Owner.Call(func() (err error) {
			reason, err = guard.Value(call)
			return err
		})
		if err != nil || reason != "" {
			return reason, err
		}
	}
	// The parent's policies end with its context, so the child's calls must too.
	return "", parent.Ctx().Call(func() error { return nil })
}
