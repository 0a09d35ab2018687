package human

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// RuleService holds the permission rules, and the approvals that outlast one call.
var RuleService = kernel.Key[Rules]{Name: "toolRules"}

// Rules allows, asks about and denies calls by tool, path and command.
type Rules interface {
	// List returns the rules in force for an agent; for nil, those of the settings.
	List(a agent.Agent) []Rule
	// Covers reports whether an approval that was given earlier, or while it waited, answers a request.
	Covers(request ApprovalRequest) bool
	// Propose returns the rules that would cover a request from now on, or none if
	// it can only be approved once.
	Propose(request ApprovalRequest) []string
	// Remember stores the request's proposed rules, for [AllowedForSession] or [AllowedAlways].
	Remember(ctx context.Context, request ApprovalRequest, outcome Outcome) error
	// Forget removes a remembered approval.
	Forget(ctx context.Context, a agent.Agent, rule Rule) error
}

// Rule is one rule, such as deny with the text "bash(git push)".
type Rule struct {
	// Effect is allow, ask or deny; or, for an approved escalation, the sandbox mode.
	Effect string `json:"effect"`
	Text   string `json:"text"`
	// Source is settings, project, always or session.
	Source string `json:"source"`
}
