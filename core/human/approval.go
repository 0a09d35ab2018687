// Package human is how the agent reaches a person, whatever the interface.
package human

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// Approval asks before an action and logs the answer.
	Approval = kernel.Key[Approvals]{Name: "approval"}
	// Approving puts a request to whoever can answer. With nobody, the outcome is unavailable.
	// The interface is asked last, so any plugin may answer in its place.
	Approving = kernel.Waterfall[ApprovalRequest, Outcome]{Name: "approval/request"}
)

// ErrSettled is the cause with which a request is withdrawn when the answer to another covers it.
// Unless it is an escalation, [Approvals.Request] returns it too: the question may have hidden
// another objection, so the call has to be judged again.
var ErrSettled = errors.New("another approval covers it")

// Approvals asks a person before an action.
type Approvals interface {
	// Request asks, unless the agent's policy is never. Only [AllowedOnce] permits the action.
	Request(ctx context.Context, request ApprovalRequest) (Outcome, error)
	// Policy is the session's last logged policy, or else the configured one.
	Policy(a agent.Agent) Policy
	// SetPolicy logs a new policy for the agent's session.
	SetPolicy(a agent.Agent, policy Policy) error
}

// ApprovalRequest describes the action.
type ApprovalRequest struct {
	agent.Subject
	ToolName string `json:"toolName"`
	CallID   string `json:"callId,omitzero"`
	Reason   string `json:"reason,omitzero"`
	// Call is the call that waits, if there is one.
	Call *tool.Call `json:"exec,omitzero"`
	// Escalation is the wider sandbox mode that the call asks for, if it does.
	Escalation string `json:"escalation,omitzero"`

	// Card shows the exact command or diff. The service fills it in.
	Card *tool.Card `json:"card,omitzero"`
	// Rules is what an approval for the session or for always would allow. The
	// service fills it in; with none, an interface offers neither.
	Rules []string `json:"rules,omitzero"`
}

// ApprovalFor is the request to run a call.
func ApprovalFor(call *tool.Call, reason string) ApprovalRequest {
	return ApprovalRequest{Subject: agent.Subject{Agent: call.Agent}, ToolName: call.Name, CallID: call.ID, Reason: reason, Call: call}
}

// Require asks a person about this one action, and returns why it may not go
// ahead, or nil. The card, if any, is shown in place of the call's.
func Require(ctx context.Context, c *kernel.Context, call *tool.Call, reason string, card *tool.Card) (err error) {
	outcome := Unavailable
	if approvals, ok := Approval.Lookup(c); ok {
		request := ApprovalFor(call, reason)
		request.Card, request.Call = card, nil // so that no rule answers it, or is made from it
		outcome, err = approvals.Request(ctx, request)
	}
	if err != nil || outcome == AllowedOnce {
		return err
	}
	return errors.New(outcome.Refusal())
}

// Outcome answers a request.
type Outcome string

// The outcomes. A listener may answer with the first two, which the service
// remembers and then reports as [AllowedOnce].
const (
	AllowedForSession Outcome = "allowed-session"
	AllowedAlways     Outcome = "allowed-always"
	AllowedOnce       Outcome = "allowed-once"
	Rejected          Outcome = "rejected"
	Cancelled         Outcome = "cancelled"
	Unavailable       Outcome = "unavailable"
)

// Refusal tells the model why an action was not approved.
func (o Outcome) Refusal() string {
	switch o {
	case Rejected:
		return "approval was refused"
	case Cancelled:
		return "the request for approval was cancelled"
	}
	return "it needs approval, and there is nobody to ask"
}

// Policy is ask, or never to reject every request unasked.
type Policy string

// The policies.
const (
	Ask   Policy = "ask"
	Never Policy = "never"
)

// The approval events of the log.
const (
	PolicySet session.Kind[PolicyChange]    = "approval/policy"
	Asked     session.Kind[ApprovalAsked]   = "approval/asked"
	Decided   session.Kind[ApprovalDecided] = "approval/decided"
)

// PolicyChange sets a session's policy. Source is "delegation" if a parent set it.
type PolicyChange struct {
	Policy Policy `json:"policy"`
	Source string `json:"source,omitzero"`
}

// ApprovalAsked records a request.
type ApprovalAsked struct {
	ID       string `json:"id"`
	ToolName string `json:"toolName"`
	CallID   string `json:"callId,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

// ApprovalDecided records its outcome.
type ApprovalDecided struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
}
