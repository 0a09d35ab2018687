// Package approval provides the approval service. Anything but an explicit
// yes is a no, and each question is logged with its answer.
package approval

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	// Policy applies to sessions that have logged none.
	Policy human.Policy `json:"policy"`
}

// Validate checks the policy.
func (c *Config) Validate() error { return check(c.Policy) }

func check(policy human.Policy) error {
	if policy != human.Ask && policy != human.Never {
		return fmt.Errorf("policy: %q is not one of ask, never", policy)
	}
	return nil
}

// Plugin is the row approval.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-user-approval",
	Defaults: Config{Policy: human.Ask},
	Setup: func(c *kernel.Context, config Config) error {
		return human.Approval.Provide(c, &approvals{c: c, config: config})
	},
})

type approvals struct {
	c      *kernel.Context
	config Config
	open   sync.Map // the requests that wait, each with the function that withdraws it
}

func (s *approvals) Policy(a agent.Agent) human.Policy {
	if a != nil {
		if change, ok := human.PolicySet.Latest(a.Session()); ok {
			return change.Policy
		}
	}
	return s.config.Policy
}

func (s *approvals) SetPolicy(a agent.Agent, policy human.Policy) error {
	if err := check(policy); err != nil {
		return err
	}
	_, err := human.PolicySet.Append(a.Session(), human.PolicyChange{Policy: policy})
	return err
}

func (s *approvals) Request(ctx context.Context, request human.ApprovalRequest) (human.Outcome, error) {
	if request.Agent == nil {
		return s.decide(ctx, request)
	}
	log, id := request.Agent.Session(), uuid.NewString()
	asked := human.ApprovalAsked{ID: id, ToolName: request.ToolName, CallID: request.CallID, Reason: request.Reason}
	if _, err := human.Asked.Append(log, asked); err != nil {
		return human.Unavailable, err
	}
	outcome, failure := s.decide(ctx, request)
	if _, err := human.Decided.Append(log, human.ApprovalDecided{ID: id, Outcome: outcome}); err != nil {
		return human.Unavailable, err
	}
	return outcome, failure
}

func (s *approvals) decide(ctx context.Context, request human.ApprovalRequest) (human.Outcome, error) {
	if s.Policy(request.Agent) != human.Ask {
		return human.Rejected, nil
	}
	rules, remembers := human.RuleService.Lookup(s.c)
	if request.Rules = nil; remembers {
		if rules.Covers(request) {
			return human.AllowedOnce, nil
		}
		request.Rules = rules.Propose(request)
	}
	outcome, err := s.ask(ctx, request)
	switch {
	case ctx.Err() != nil:
		return human.Cancelled, nil
	case errors.Is(err, human.ErrSettled):
		return human.Cancelled, err
	case err != nil:
		s.c.Log().Warn("an approval/request listener failed", "error", err)
		return human.Unavailable, fmt.Errorf("denied: it needs approval, and the asking failed: %w", err)
	case outcome == human.AllowedForSession, outcome == human.AllowedAlways:
		if len(request.Rules) > 0 {
			if err := rules.Remember(ctx, request, outcome); err != nil {
				s.c.Log().Warn("the approval holds only this once", "error", err)
			}
			s.settle(rules)
		}
		return human.AllowedOnce, nil
	case outcome == human.AllowedOnce, outcome == human.Rejected, outcome == human.Cancelled:
		return outcome, nil
	}
	return human.Unavailable, nil
}

func (s *approvals) ask(ctx context.Context, request human.ApprovalRequest) (human.Outcome, error) {
	if request.Card == nil && human.Approving.Heard(s.c) {
		request.Card = s.card(ctx, request.Call)
	}
	ctx, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	s.open.Store(&request, withdraw)
	defer s.open.Delete(&request)
	outcome, err := human.Approving.Run(ctx, s.c, request, func(context.Context) (human.Outcome, error) {
		return human.Unavailable, nil
	})
	// A real answer stands, even if it crossed the withdrawal.
	if errors.Is(context.Cause(ctx), human.ErrSettled) && (err != nil || outcome == human.Cancelled) {
		if request.Escalation == "" {
			return human.Cancelled, human.ErrSettled
		}
		return human.AllowedOnce, nil
	}
	return outcome, err
}

// settle withdraws the open requests that an approval has come to cover.
func (s *approvals) settle(rules human.Rules) {
	for request, withdraw := range s.open.Range {
		if rules.Covers(*request.(*human.ApprovalRequest)) {
			withdraw.(context.CancelCauseFunc)(human.ErrSettled)
		}
	}
}

// card prefers the diff that a call would really make to the one that its arguments suggest.
func (s *approvals) card(ctx context.Context, call *tool.Call) *tool.Card {
	if call == nil {
		return nil
	}
	if diff, err := machine.PreviewChange.Run(ctx, s.c, call); err == nil && diff != nil {
		return diff
	}
	if tools, ok := tool.Service.Lookup(s.c); ok {
		return tools.PresentCall(call.Name, call.Arguments, call.Agent)
	}
	return nil
}
