package human

import "github.com/dsh/dsh/core/session"

// Remembered logs an approval for the session, or its withdrawal.
const Remembered session.Kind[ApprovalChange] = "approval/remembered"

// ApprovalChange names rules by their effect and texts, as [Rule] does.
type ApprovalChange struct {
	Effect    string   `json:"effect"`
	Rules     []string `json:"rules"`
	Forgotten bool     `json:"forgotten,omitzero"`
}
