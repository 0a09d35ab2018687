package agent

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

var (
	// Preparing is awaited before an agent is announced. An error stops its creation.
	Preparing = kernel.Parallel[Subject]{Name: "agent/preparing"}
	// Created fires when an agent has been set up.
	Created = kernel.Event[Subject]{Name: "agent/created"}
	// SessionStart fires after Created, before any turn.
	SessionStart = kernel.Event[Started]{Name: "agent/session-start"}
	// Disposed fires when an agent has gone quiet for good.
	Disposed = kernel.Event[Subject]{Name: "agent/disposed"}
	// StatusChanged fires when an agent starts or stops working.
	StatusChanged = kernel.Event[StatusChange]{Name: "agent/status"}
	// Cancelled fires when an agent is told to stop, also if it is idle.
	Cancelled = kernel.Event[Subject]{Name: "agent/cancelled"}

	// Inserted fires for a message that enters the inbox.
	Inserted = kernel.Event[Mail]{Name: "agent/inbox/inserted"}
	// Discarded fires for a message that leaves the inbox unread.
	Discarded = kernel.Event[Mail]{Name: "agent/inbox/discarded"}
	// Claimed fires for a message that a step has taken.
	Claimed = kernel.Event[Mail]{Name: "agent/inbox/claimed"}

	// PreStep decides whether a step runs, and which messages it adds to the
	// conversation. A rejection ends the turn as blocked, an error as failed.
	PreStep = kernel.Waterfall[Proposal, Admission]{Name: "agent/pre-step"}
	// Request chooses the model and its settings for one request.
	Request = kernel.Waterfall[Step, llm.CallConfig]{Name: "agent/request"}
	// RequestError decides what follows a failed request. With no recovery the turn fails.
	RequestError = kernel.Waterfall[FailedRequest, *Recovery]{Name: "agent/request-error"}
	// TurnStopping fires before a turn completes. Steering the agent keeps it going.
	TurnStopping = kernel.Serial[Turn, bool]{Name: "agent/turn-stopping"}
	// Lingering is asked of an idle agent before an unattended run ends. A listener
	// whose work will wake the agent again, such as a background subagent, waits
	// until it has done so or is over, and answers true to be asked once more.
	Lingering = kernel.Serial[Subject, bool]{Name: "agent/lingering"}
	// InUse is asked before an idle agent leaves memory, to be resumed on its next
	// use. A listener that keeps something for it which the log doesn't, such as
	// a terminal, answers true.
	InUse = kernel.Serial[Subject, bool]{Name: "agent/in-use"}
	// Failed fires when a turn ends with an error.
	Failed = kernel.Event[Fault]{Name: "agent/error"}
)

// Subject is the agent that an event concerns.
type Subject struct {
	Agent Agent `json:"agent"`
}

// Scope implements [kernel.Scoped].
func (s Subject) Scope() *kernel.Scope { return ScopeOf(s.Agent) }

// Started says how an agent began: startup or resume.
type Started struct {
	Subject
	Source string `json:"source"`
}

// StatusChange gives an agent's new status.
type StatusChange struct {
	Subject
	Status Status `json:"status"`
}

// Mail is a message in an agent's inbox. Turn is set once it is claimed.
type Mail struct {
	Subject
	Message *llm.Message `json:"message"`
	Turn    int          `json:"turn,omitzero"`
}

// Turn is one turn of an agent.
type Turn struct {
	Subject
	Turn int `json:"turn"`
}

// Step is one step of an agent's turn.
type Step struct {
	Subject
	Turn int `json:"turn"`
	Step int `json:"step"`
}

// Proposal is a step that has not begun, with the messages that it would add.
type Proposal struct {
	Step
	Messages []*llm.Message `json:"messages"`
}

// Admission answers a [Proposal].
type Admission struct {
	// Kind is [Enter] or [Reject].
	Kind     string         `json:"kind"`
	Messages []*llm.Message `json:"messages"`
}

// The kinds of admission.
const (
	Enter  = "enter"
	Reject = "reject"
)

// FailedRequest is a request that ended with a failure.
type FailedRequest struct {
	Step
	Provider    string           `json:"provider"`
	Failure     *llm.Failure     `json:"failure"`
	RetryPolicy *llm.RetryPolicy `json:"retryPolicy,omitzero"`
}

// Recovery answers a [FailedRequest]. Its one kind is [Retry].
type Recovery struct {
	Kind string `json:"kind"`
}

// Retry builds the request from the log again and resends it, in the same step.
const Retry = "retry"

// Fault is the error that ended a turn.
type Fault struct {
	Step
	Error *llm.Failure `json:"error"`
}
