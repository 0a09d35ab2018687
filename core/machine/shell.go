package machine

import (
	"context"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// Shell runs command lines: with bash, or PowerShell on Windows.
	Shell = kernel.Key[ShellExecutor]{Name: "shell"}
	// ShellEnv collects the DSH_* variables that the model's commands get.
	ShellEnv = kernel.Key[ShellVariables]{Name: "shellEnv"}
)

// ShellExecutor runs each command in a new shell.
type ShellExecutor interface {
	// SandboxMode is the mode of a request without a policy, or "" if this shell confines nothing.
	//
	//dsh:property
	SandboxMode() Mode
	// Resolve fills in a request's defaults and applies the limits. Run and Start do so too.
	Resolve(request ShellRequest) (ShellRequest, error)
	// Run waits for a command. A failure, a timeout and a cancellation are results, not errors.
	Run(ctx context.Context, request ShellRequest) (ShellResult, error)
	// Start starts a command without a timeout. It is killed when c unloads.
	Start(c *kernel.Context, request ShellRequest) (ShellProcess, error)
}

// ShellRequest describes a command. Without a policy it gets the configured
// one; to run it unconfined, give the mode [FullAccess].
type ShellRequest struct {
	Command        string            `json:"command"`
	Workdir        string            `json:"workdir,omitzero"`
	TimeoutMs      float64           `json:"timeoutMs,omitzero"`
	StdoutMaxBytes int               `json:"stdoutMaxBytes,omitzero"`
	Stdin          string            `json:"stdin,omitzero"`
	Env            map[string]string `json:"env,omitzero"`
	DshEnv         map[string]string `json:"dshEnv,omitzero"`
	Confined
	// NoTimeout has Run wait for as long as the command takes.
	NoTimeout bool `json:"noTimeout,omitzero"`
	// OnOutput gets the new output of a command that Run waits for, a few times a second.
	OnOutput func(text string) `json:"onOutput,omitzero"`
}

// ShellResult is how a command went.
type ShellResult struct {
	Exit
	TimedOut  bool         `json:"timedOut"`
	Aborted   bool         `json:"aborted"`
	TimeoutMs float64      `json:"timeoutMs"`
	Stdout    Output       `json:"stdout"`
	Stderr    Output       `json:"stderr"`
	Sandbox   *SandboxInfo `json:"sandbox,omitzero"`
}

// Output is the end of a stream. If it is truncated, SpillPath has the stream
// whole or, if SpillCut, its start.
type Output struct {
	Text      string `json:"text"`
	Truncated bool   `json:"truncated"`
	SpillPath string `json:"spillPath,omitzero"`
	SpillCut  bool   `json:"spillCut,omitzero"`
}

// SandboxInfo says how a command was confined, and whether its output shows a denial.
type SandboxInfo struct {
	Mode   Mode `json:"mode"`
	Denied bool `json:"denied"`
	// Enforcement is full or partial; it is empty for an unconfined command.
	Enforcement string `json:"enforcement,omitzero"`
}

// ShellProcess is a command that runs in the background.
//
//dsh:handle
type ShellProcess interface {
	// Status is running, completed or killed.
	//
	//dsh:property
	Status() string
	// ExitCode is nil while the command runs, and after a signal.
	//
	//dsh:property
	ExitCode() *int
	// Done waits until the command has ended.
	//
	//dsh:property
	Done(ctx context.Context) (ShellResult, error)
	// ReadOutput returns the output that no earlier call has returned.
	ReadOutput() ShellRead
	// Kill ends the command and its descendants, and reports whether it was running.
	Kill() bool
}

// ShellRead is new output. Lossy means that some was dropped before it was read.
type ShellRead struct {
	Delta           string `json:"delta"`
	Lossy           bool   `json:"lossy"`
	StdoutSpillPath string `json:"stdoutSpillPath,omitzero"`
	StderrSpillPath string `json:"stderrSpillPath,omitzero"`
}

// ShellVariables collects the DSH_* variables of a tool call's commands.
type ShellVariables interface {
	// Register adds variables that no other contributor has.
	Register(c *kernel.Context, contributor ShellContributor) (kernel.Dispose, error)
	// Collect gives the variables for a call.
	Collect(call *tool.Call) (map[string]string, error)
	// List describes the contributed variables, by name.
	List() []ShellVariable
}

// ShellContributor declares some variables and gives their values for a call.
type ShellContributor struct {
	Name      string                                           `json:"name"`
	Variables map[string]ShellVariable                         `json:"variables"`
	Resolve   func(call *tool.Call) (map[string]string, error) `json:"resolve"`
}

// ShellVariable describes a variable. A contributor gives only the description.
type ShellVariable struct {
	Description string `json:"description"`
	Contributor string `json:"contributor,omitzero"`
	Key         string `json:"key,omitzero"`
}
