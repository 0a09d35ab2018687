package subagents

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

const byDelegation = "delegation"

// bind keeps the agent of own within its parent's rights, as they are at each call.
func bind(own *kernel.Context, tools tool.Tools, parent agent.Agent) error {
	nesting, ok := tools.(tool.Nesting)
	if !ok {
		return errors.New("the service tools cannot bind a child by its parent's restrictions")
	}
	submit(tool.PreExecute, own, parent)
	submit(machine.ResolvePolicy, own, parent)
	submit(human.Approving, own, parent)
	// A guard, because no listener can skip one and it runs before the user is asked.
	_, err := tools.Guard(own, func(call *tool.Call) (string, error) { return "", narrow(call.Agent) })
	return errors.Join(err, nesting.Inherit(own, parent))
}

// submit puts the child's events before the listeners of the parent's own scope too.
// If the parent is a child, its own submission is among them.
func submit[P, R any](event kernel.Waterfall[P, R], own *kernel.Context, parent agent.Agent) {
	event.On(own, func(ctx context.Context, payload P, next kernel.Next[R]) (R, error) {
		return event.RunOwn(ctx, own, agent.ScopeOf(parent), payload, next)
	})
}

// standing is the narrowest sandbox mode and approval policy among a and its ancestors.
// Either is empty if no plugin provides it.
func standing(a agent.Agent) (mode machine.Mode, policy human.Policy) {
	sandbox, sandboxed := machine.Sandbox.Lookup(a.Ctx())
	approvals, asks := human.Approval.Lookup(a.Ctx())
	for member := range agent.Lineage(a) {
		if sandboxed {
			if own := sandbox.Standing(member).Mode; mode == "" || mode.Exceeds(own) {
				mode = own
			}
		}
		if asks && policy != human.Never {
			policy = approvals.Policy(member)
		}
	}
	return mode, policy
}

// narrow logs what the child's ancestors have given up since it started.
func narrow(child agent.Agent) error { return takeAfter(child, child) }

// takeAfter gives child the standing of model.
func takeAfter(child, model agent.Agent) (err error) {
	mode, policy := standing(model)
	log := child.Session()
	if logged, _ := machine.ModeSet.Latest(log); mode != "" && logged.Mode != mode {
		_, err = machine.ModeSet.Append(log, machine.ModeChange{Mode: mode, Source: byDelegation})
	}
	if logged, _ := human.PolicySet.Latest(log); err == nil && policy != "" && logged.Policy != policy {
		_, err = human.PolicySet.Append(log, human.PolicyChange{Policy: policy, Source: byDelegation})
	}
	return err
}
