package subagent

import (
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
)

// ContinuableSpec describes a continuable child. The default ChildID is a fresh one.
type ContinuableSpec struct {
	Provider string  `json:"provider"`
	Label    string  `json:"label"`
	ChildID  string  `json:"childId,omitzero"`
	Request  Request `json:"request"`
}

// Continuation names a continuable child and its first message.
type Continuation struct {
	ChildID   string `json:"childId"`
	MessageID string `json:"messageId"`
}

// Preparation asks a provider for a continuable child's history.
type Preparation struct {
	SessionID string      `json:"sessionId"`
	Parent    agent.Agent `json:"parent"`
}

// Prepared answers a [Preparation].
type Prepared struct {
	Seed []*session.Event `json:"seed,omitzero"`
}

// FollowupOptions gives a message's source. The default names the parent as coordinator.
type FollowupOptions struct {
	Source llm.Source `json:"source,omitzero"`
}

// ReportOptions says how a report arrives: next-step wakes the parent, and quiet does not.
type ReportOptions struct {
	Delivery string `json:"delivery,omitzero"`
}

// Authority is who interrupts: an ancestor with its Agent, or a user who names the child's parent.
type Authority struct {
	Kind            string      `json:"kind"`
	Agent           agent.Agent `json:"agent,omitzero"`
	ParentSessionID string      `json:"parentSessionId,omitzero"`
}

// Entry describes a child. Kind is child, or diagnostic with a Reason if its log cannot be read.
type Entry struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	// Activity is running for a child in memory, and otherwise inactive.
	Activity    string `json:"activity,omitzero"`
	HasChildren bool   `json:"hasChildren"`
	Mode        Mode   `json:"mode,omitzero"`
	Label       string `json:"label,omitzero"`
	Reason      string `json:"reason,omitzero"`
	ParentID    string `json:"parentId"`
	Depth       int    `json:"depth"`
}
