// Package terminal is shells that live on between calls, each on a terminal of
// its own. A terminal is private to its agent and ends with it. It keeps the
// confinement that it was opened under, and takes no input while that is wider
// than its agent's.
package terminal

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/kernel"
)

// Service keeps the terminals.
var Service = kernel.Key[Terminals]{Name: "terminals"}

// Terminals opens and drives terminals.
type Terminals interface {
	// RegisterBackend adds a type of terminal.
	RegisterBackend(c *kernel.Context, backend Backend) (kernel.Dispose, error)
	// ListBackends names the types.
	ListBackends() []string
	// Spawn opens a terminal under the policy of the [machine.Actor]'s call, or else of a call by the owner.
	Spawn(ctx context.Context, owner agent.Agent, request SpawnRequest) (Spawned, error)
	// HasOwnerActivity reports whether an agent has a terminal.
	HasOwnerActivity(owner agent.Agent) bool
	// StartSend types into a terminal. Only one send is under way at a time.
	StartSend(owner agent.Agent, id string, request SendRequest) (Send, error)
	// Read returns earlier lines.
	Read(owner agent.Agent, id string, request ReadRequest) (Lines, error)
	// Signal signals the terminal's foreground processes.
	Signal(ctx context.Context, owner agent.Agent, id, signal string) (Delivery, error)
	// Kill closes a terminal and forgets it.
	Kill(ctx context.Context, owner agent.Agent, id, reason string) (bool, error)
	// List describes an agent's terminals, oldest first.
	List(owner agent.Agent) []Snapshot
}

// Backend starts terminals of one type.
type Backend struct {
	Type  string                                                     `json:"type"`
	Spawn func(ctx context.Context, spec SpawnSpec) (Session, error) `json:"spawn"`
}

// SpawnRequest describes a terminal. Cwd defaults to the session's folder.
type SpawnRequest struct {
	Type string `json:"type" jsonschema:"Normally shell."`
	Name string `json:"name,omitzero"`
	Cwd  string `json:"cwd,omitzero"`
}

// SpawnSpec is a request as a backend gets it. The backend must apply the confinement.
type SpawnSpec struct {
	SpawnRequest
	SessionID string            `json:"sessionId"`
	Owner     agent.Agent       `json:"owner"`
	DshEnv    map[string]string `json:"dshEnv,omitzero"`
	machine.Confined
}

// Session is a backend's running terminal.
//
//dsh:handle
type Session interface {
	// Motd is what the terminal showed when it opened.
	//
	//dsh:property
	Motd() string
	// Pid is the shell's process id.
	//
	//dsh:property
	Pid() int
	// StartSend types, and watches for the answer.
	StartSend(request SendRequest) (Send, error)
	// Read returns earlier lines.
	Read(request ReadRequest) (Lines, error)
	// Signal signals the foreground processes.
	Signal(ctx context.Context, signal string) (Delivery, error)
	// Status says whether the shell lives.
	Status() Status
	// Close ends the shell and what it started.
	Close(ctx context.Context, reason string) error
}

// Status has the kind [Running] or [Exited].
type Status struct {
	Kind     string  `json:"kind"`
	ExitCode *int    `json:"exitCode,omitzero"`
	Signal   *string `json:"signal,omitzero"`
	// SetAside is as in [machine.Exit].
	SetAside []string `json:"setAside,omitzero"`
}

// The kinds of status, and the reasons for which a send ends.
const (
	Running = "running"
	Exited  = "exited"

	StdinRead    = "stdin_read"
	InferredIdle = "inferred_idle"
	Timeout      = "timeout"
	SessionExit  = "session_exit"
)

// Snapshot describes a terminal.
type Snapshot struct {
	SessionID string       `json:"sessionId"`
	Name      string       `json:"name,omitzero"`
	Type      string       `json:"type"`
	Pid       int          `json:"pid,omitzero"`
	Status    Status       `json:"status"`
	Mode      machine.Mode `json:"sandboxMode"`
}

// Spawned is a new terminal with its greeting.
type Spawned struct {
	Snapshot
	Motd string `json:"motd"`
}

// SendRequest is text to type. Submit adds Enter.
type SendRequest struct {
	Text   string `json:"text"`
	Submit bool   `json:"submit"`
	// Patient waits through silence, and without a timeout, until input is wanted.
	Patient bool `json:"patient,omitzero"`
}

// Send is input whose answer is awaited.
//
//dsh:handle
type Send interface {
	// Done waits until the terminal wants input, falls silent or exits, or the time is up.
	//
	//dsh:property
	Done(ctx context.Context) (SendResult, error)
	// ReadOutput returns the output since its last call.
	ReadOutput() SendRead
	// Cancel interrupts the foreground processes, and reports whether the send was under way.
	Cancel() bool
}

// SendRead is new output. Truncated means that its start is no longer kept.
type SendRead struct {
	Delta     string `json:"delta"`
	Truncated bool   `json:"truncated"`
}

// SendResult is the output since the last send, as plain text, and why the wait ended.
type SendResult struct {
	Viewport   string `json:"viewport"`
	WaitReason string `json:"waitReason"`
	Status     Status `json:"sessionStatus"`
	Truncated  bool   `json:"truncated"`
}

// ReadRequest chooses lines.
type ReadRequest struct {
	Offset int `json:"offset,omitzero" jsonschema:"Newest lines to skip."`
	Count  int `json:"count,omitzero" jsonschema:"Default 500."`
}

// Lines is a stretch of a terminal's past. LineBegin and LineEnd count back from the newest line.
type Lines struct {
	Text       string `json:"text"`
	TotalLines int    `json:"totalLines"`
	LineBegin  int    `json:"lineBegin"`
	LineEnd    int    `json:"lineEnd"`
	Truncated  bool   `json:"truncated"`
}

// Delivery is a signal that was sent to a process group.
type Delivery struct {
	Delivered  bool `json:"delivered"`
	TargetPgid int  `json:"targetPgid"`
}
