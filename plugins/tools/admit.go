package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// maxRulings bounds how often a call is judged again because policies changed meanwhile.
const maxRulings = 3

// admit returns why a call may not run, or nil. A ruling counts only if the
// policies stayed in place while it was made.
func (r *registry) admit(ctx context.Context, caller *kernel.Context, call *tool.Call) error {
	var scopes []*kernel.Scope
	for member := range agent.Lineage(call.Agent) {
		scopes = append(scopes, agent.ScopeOf(member))
	}
	for range maxRulings {
		seal, err := caller.AwaitPolicies(ctx, scopes...)
		gap, incomplete := errors.AsType[*kernel.GapError](err)
		if err != nil && !incomplete {
			return err
		}
		switch err := r.rule(ctx, call, gap); {
		case errors.Is(err, human.ErrSettled):
		case err != nil || caller.Confirm(ctx, seal):
			return err
		}
	}
	return errors.New("denied: the policies kept changing while the call was being judged")
}

func (r *registry) rule(ctx context.Context, call *tool.Call, gap *kernel.GapError) error {
	decision, err := tool.PreExecute.Run(ctx, r.c, call, nil)
	if err != nil {
		return err
	}
	switch {
	case gap == nil:
	case decision.Kind == tool.Ask && decision.Reason != "":
		decision.Reason += "; " + gap.Error()
	case decision.Kind == tool.Allow, decision.Kind == tool.Ask:
		decision = tool.Decision{Kind: tool.Ask, Reason: gap.Error()}
	}
	switch decision.Kind {
	case tool.Allow:
	case tool.Ask:
		// Nobody is asked about a call that a guard would refuse anyway.
		if err := r.veto(call); err != nil {
			return err
		}
		if err := r.askUser(ctx, call, decision.Reason); err != nil {
			return err
		}
	case tool.Deny:
		return errors.New(cmp.Or(decision.Reason, "denied by a policy"))
	default:
		return errors.New("denied: a tools/pre-execute listener returned neither a decision nor next()'s result")
	}
	return r.veto(call)
}

func (r *registry) askUser(ctx context.Context, call *tool.Call, reason string) error {
	outcome := human.Unavailable
	if approvals, ok := human.Approval.Lookup(r.c); ok {
		var err error
		if outcome, err = approvals.Request(ctx, human.ApprovalFor(call, reason)); err != nil {
			return err
		}
	}
	switch {
	case outcome == human.AllowedOnce:
		return nil
	case reason == "":
		return fmt.Errorf("denied: %s", outcome.Refusal())
	}
	return fmt.Errorf("denied: %s (%s)", outcome.Refusal(), reason)
}

func (r *registry) veto(call *tool.Call) error {
	return vetoBy(r.guards.List(call.Scope()), call.Agent, call)
}

type guardEntry = kernel.Entry[func(*tool.Call) (string, error)]

// vetoBy puts a call before the guards of an agent.
func vetoBy(guards []*guardEntry, a agent.Agent, call *tool.Call) error {
	for _, guard := range guards {
		var reason string
		err := guard.Owner.Call(func() (err error) {
			reason, err = guard.Value(call)
			return err
		})
		if err != nil {
			return fmt.Errorf("denied: the guard of plugin %s failed: %w", guard.Owner.Fiber().ID(), err)
		}
		if reason != "" {
			return errors.New(reason)
		}
	}
	if a != nil {
		// An agent's own policies end with its context.
		return a.Ctx().Call(func() error { return nil })
	}
	return nil
}
