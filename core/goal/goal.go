// Package goal is an objective that an agent works on round after round, until it ends.
package goal

import (
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service keeps each session's goal.
	Service = kernel.Key[Goals]{Name: "goals"}
	// Changed fires when a change has been logged.
	Changed = kernel.Event[Notice]{Name: "goal/changed"}
)

// Goals keeps one goal for each session, in its log. A change names the
// revision that it saw, and fails if there is a newer one.
type Goals interface {
	// Get returns the goal, or nil.
	Get(a agent.Agent) *View
	// Create sets an armed goal. It fails while another is unfinished.
	Create(a agent.Agent, request Request) (*View, error)
	// Edit changes the fields that the request sets.
	Edit(a agent.Agent, ref Ref, request Request) (*View, error)
	// Pause stops the rounds.
	Pause(a agent.Agent, ref Ref) (*View, error)
	// Resume arms a goal that is paused, blocked or disarmed.
	Resume(a agent.Agent, ref Ref) (*View, error)
	// Complete ends the goal.
	Complete(a agent.Agent, ref Ref) (*View, error)
	// Block stops the rounds, with a reason.
	Block(a agent.Agent, ref Ref, reason Reason) (*View, error)
	// Clear removes the goal.
	Clear(a agent.Agent, ref Ref) (Ref, error)
	// Disarm stops the rounds and logs nothing.
	Disarm(a agent.Agent) *View
}

// Ref names one revision of a goal.
type Ref struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
}

// Request gives a goal's fields; zero means the default, or no change.
type Request struct {
	Objective string `json:"objective,omitzero"`
	MaxRounds int    `json:"maxGoalRounds,omitzero"`
}

// Phase is where a goal stands.
type Phase string

// The phases.
const (
	Active   Phase = "active"
	Paused   Phase = "paused"
	Blocked  Phase = "blocked"
	Complete Phase = "complete"
)

// Only an armed goal starts rounds. A goal that was read from disk is disarmed.
const (
	Armed    = "armed"
	Disarmed = "disarmed"
)

// Reason is why a goal is blocked.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Snapshot is one revision of a goal.
type Snapshot struct {
	Ref
	Objective     string  `json:"objective"`
	Phase         Phase   `json:"phase"`
	MaxRounds     int     `json:"maxGoalRounds"`
	BlockedReason *Reason `json:"blockedReason,omitzero"`
}

// Progress counts a goal's rounds. Times are in milliseconds since the epoch.
type Progress struct {
	RoundsStarted int   `json:"roundsStarted"`
	CreatedAt     int64 `json:"createdAt"`
	UpdatedAt     int64 `json:"updatedAt"`
}

// View is a goal as it is now.
type View struct {
	Snapshot
	Progress
	Activation string `json:"activation"`
}

// Notice tells of a change.
type Notice struct {
	agent.Subject
	Change Change `json:"change"`
}

// Change has the operation create, edit, pause, resume, complete, block or clear.
type Change struct {
	Operation string `json:"operation"`
	Ref       Ref    `json:"ref"`
	Goal      *View  `json:"goal,omitzero"`
}

// Recorded logs a change.
const Recorded session.Kind[Record] = "goal/change"

// Record has the goal with its progress, or else what was cleared.
type Record struct {
	Kind      string    `json:"kind"`
	Version   int       `json:"version"`
	Operation string    `json:"operation"`
	Goal      *Snapshot `json:"goal,omitzero"`
	*Progress
	Cleared   *Ref  `json:"cleared,omitzero"`
	ClearedAt int64 `json:"clearedAt,omitzero"`
}
