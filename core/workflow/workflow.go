// Package workflow runs scripts that direct subagents.
package workflow

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service runs workflows.
	Service = kernel.Key[Engine]{Name: "workflowEngine"}

	// Started fires before a script runs.
	Started = kernel.Event[Info]{Name: "workflow/start"}
	// Phased fires when a script names its phase.
	Phased = kernel.Event[Note]{Name: "workflow/phase"}
	// Logged fires when a script logs a line.
	Logged = kernel.Event[Note]{Name: "workflow/log"}
	// AgentStarted fires for each child.
	AgentStarted = kernel.Event[AgentNews]{Name: "workflow/agent-start"}
	// AgentEnded follows each AgentStarted.
	AgentEnded = kernel.Event[AgentNews]{Name: "workflow/agent-end"}
	// Ended fires last, with a result that has no value.
	Ended = kernel.Event[End]{Name: "workflow/end"}
)

// Engine runs workflows.
type Engine interface {
	// Start begins a script and returns at once.
	Start(request Request) (Run, error)
}

// Request is the body of an async JavaScript function, run for a parent.
type Request struct {
	// ID lets the caller know the run's events from the first. The default is a fresh one.
	ID     string         `json:"id,omitzero"`
	Script string         `json:"script"`
	Meta   Meta           `json:"meta"`
	Args   jsontext.Value `json:"args,omitzero"`
	// SubagentProvider replaces the engine's, and MaxTotalAgents lowers its limit.
	SubagentProvider string      `json:"subagentProvider,omitzero"`
	MaxTotalAgents   int         `json:"maxTotalAgents,omitzero"`
	Parent           agent.Agent `json:"parent"`
}

// Meta describes a workflow to people.
type Meta struct {
	Name        string  `json:"name"`
	Description string  `json:"description"`
	WhenToUse   string  `json:"whenToUse,omitzero"`
	Phases      []Phase `json:"phases,omitzero"`
}

// Phase describes a part of a workflow.
type Phase struct {
	Title    string `json:"title"`
	Detail   string `json:"detail,omitzero"`
	Provider string `json:"provider,omitzero"`
	Model    string `json:"model,omitzero"`
}

// Info names a run.
type Info struct {
	ID   string `json:"id"`
	Meta Meta   `json:"meta"`
}

// Run is a script at work.
type Run struct {
	Info
	// Result waits until the script and its children have ended.
	//
	//dsh:property
	Result func(ctx context.Context) (Result, error) `json:"result"`
	// Cancel stops the run without waiting.
	Cancel func(reason string) `json:"cancel"`
	// Dispose stops the run and waits.
	Dispose func(ctx context.Context) error `json:"dispose"`
}

// Result is how a run ended. StopReason is completed, cancelled or error.
type Result struct {
	Value         jsontext.Value `json:"value,omitzero"`
	StopReason    string         `json:"stopReason"`
	Error         string         `json:"error,omitzero"`
	AgentsStarted int            `json:"agentsStarted"`
}

// How runs and their agents end. Errored is for a run, and Failed for an agent.
const (
	Completed = "completed"
	Cancelled = "cancelled"
	Errored   = "error"
	Failed    = "failed"
)

// Note is a phase's title or a line of the log.
type Note struct {
	kernel.Args
	Info Info
	Text string
}

// AgentNews concerns one of a run's children.
type AgentNews struct {
	kernel.Args
	Info  Info
	Agent Agent
}

// Agent is a run's child. Seq counts from 1; Outcome and Problem are set at its end.
type Agent struct {
	Seq     int    `json:"seq"`
	Label   string `json:"label"`
	Phase   string `json:"phase,omitzero"`
	ChildID string `json:"childId"`
	Outcome string `json:"outcome,omitzero"`
	Problem string `json:"problem,omitzero"`
}

// End is a run with its result.
type End struct {
	kernel.Args
	Info   Info
	Result Result
}

// The events by which the tools log a run in the parent's session.
const (
	RunStart   session.Kind[Record] = "tool-workflow/run-start"
	RunEnd     session.Kind[Record] = "tool-workflow/run-end"
	AgentStart session.Kind[Record] = "tool-workflow/agent-start"
	AgentEnd   session.Kind[Record] = "tool-workflow/agent-end"
)

// Record has the fields of those four events.
type Record struct {
	RunID      string `json:"runId"`
	Name       string `json:"name,omitzero"`
	StopReason string `json:"stopReason,omitzero"`
	Seq        int    `json:"seq,omitzero"`
	Label      string `json:"label,omitzero"`
	Phase      string `json:"phase,omitzero"`
	ChildID    string `json:"childId,omitzero"`
	Outcome    string `json:"outcome,omitzero"`
}
