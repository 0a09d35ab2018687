// Package plan is plan mode, in which an agent may look but not change, and the agent's to-do list.
package plan

import (
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service switches plan mode.
	Service = kernel.Key[Mode]{Name: "planMode"}
	// Switched fires when an agent has entered or left plan mode.
	Switched = kernel.Event[agent.Subject]{Name: "plan/switched"}
)

// ExitTool is the tool by which the model submits a [Submission].
const ExitTool = "exit_plan_mode"

// Submission is the arguments of [ExitTool].
type Submission struct {
	Plan string `json:"plan" jsonschema:"Markdown, under a # title."`
}

// Mode switches plan mode. It binds an agent and all that it has delegated to.
type Mode interface {
	// Get says whether an agent is bound.
	Get(a agent.Agent) State
	// Set takes effect with the next tool call. It returns "committed", or "noop" if nothing changes.
	Set(a agent.Agent, active bool) (string, error)
}

// State is whether plan mode is on.
type State struct {
	Active bool `json:"active"`
}

// The events of the log. For both, the latest holds.
const (
	ModeSet      session.Kind[State]    = "plan/mode"
	TodosWritten session.Kind[TodoList] = "todo/write"
)

// TodoList is the whole list.
type TodoList struct {
	Todos []Todo `json:"todos"`
}

// Todo is one item.
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status" enum:"pending,in_progress,completed"`
}
