package tool

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// Call is one use of a tool. Its fields don't change once it is in the pipeline.
//
//dsh:handle
type Call struct {
	ID        string         `json:"callId"`
	RootID    string         `json:"rootCallId,omitzero"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	// Agent is nil for a call that a plugin makes on its own.
	Agent agent.Agent `json:"agent,omitzero"`
	// Parent is the call that made this one, as run_code does.
	Parent *Call `json:"parent,omitzero"`

	mu        sync.Mutex
	deferred  []*llm.Message
	concludes bool
	detach    func() error
}

// ParseArguments reads what a model wrote: nothing means {}, and text that is
// not JSON is passed on as a string, for the tool's check to refuse.
func ParseArguments(text string) jsontext.Value {
	if strings.TrimSpace(text) == "" {
		return jsontext.Value("{}")
	}
	if arguments := jsontext.Value(text); arguments.IsValid(jsonx.Options) {
		return arguments
	}
	return jsonx.AppendString(nil, text)
}

// Scope implements [kernel.Scoped].
//
//dsh:goonly
func (c *Call) Scope() *kernel.Scope { return agent.ScopeOf(c.Agent) }

// Cwd is where relative paths start: the session's folder, or else the process's.
//
//dsh:goonly
func (c *Call) Cwd() string { return agent.Cwd(c.Agent) }

// DeferContext has a message delivered to the model after this call's result.
func (c *Call) DeferContext(message *llm.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deferred = append(c.deferred, message)
}

// ConcludeTurn ends the turn after this step, if the call succeeds.
func (c *Call) ConcludeTurn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.concludes = true
}

// InBackground reports whether the call is to run as a job.
func (c *Call) InBackground() bool { return c.detach != nil }

// Detach lets the agent go on while a background call runs; for any other it does
// nothing. Until then, errors and questions to the user are the call's own.
// After an error, such as too many jobs, the body must return.
func (c *Call) Detach() error {
	if c.detach == nil {
		return nil
	}
	return c.detach()
}

// OnDetach is how the pipeline makes a call a background one, before its body starts.
//
//dsh:goonly
func (c *Call) OnDetach(detach func() error) { c.detach = detach }

// TakeRequests hands the pipeline what the body asked for.
//
//dsh:goonly
func (c *Call) TakeRequests() (deferred []*llm.Message, concludes bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	deferred, concludes = c.deferred, c.concludes
	c.deferred, c.concludes = nil, false
	return deferred, concludes
}

// Result is how a call ended. Value is for programs and is never stored.
type Result struct {
	Shown
	Value              any            `json:"value,omitzero"`
	Error              *Fault         `json:"error,omitzero"`
	AdditionalContexts []*llm.Message `json:"additionalContexts,omitzero"`
	ConcludesTurn      bool           `json:"concludesTurn,omitzero"`
}

// Shown is the part of a result that the log keeps.
type Shown struct {
	IsError bool           `json:"isError"`
	Content []llm.Block    `json:"content"`
	Meta    jsontext.Value `json:"meta,omitzero"`
}

// Fault is why a call failed.
type Fault struct {
	Message string             `json:"message"`
	Info    *session.ErrorInfo `json:"info,omitzero"`
}

// The pipeline's own error codes.
const (
	CodeInvalidArgs   = "INVALID_ARGS"
	CodeUnknownTool   = "UNKNOWN_TOOL"
	CodeInvalidOutput = "INVALID_TOOL_OUTPUT"
	CodeTimeout       = "TOOL_TIMEOUT"
	CodeAborted       = "ABORTED"
	CodeNotDispatched = "ABORTED_BEFORE_DISPATCH"
)

// Error is a tool's failure with a name and a code, which the log keeps.
type Error struct{ Name, Code, Message string }

// Errorf returns an [Error] with a formatted message.
func Errorf(name, code, format string, args ...any) *Error {
	return &Error{name, code, fmt.Sprintf(format, args...)}
}

// InvalidArgs is the error for arguments that the model should correct.
func InvalidArgs(format string, args ...any) *Error {
	return Errorf("ToolArgsError", CodeInvalidArgs, format, args...)
}

func (e *Error) Error() string { return e.Message }

// ErrorCode implements [llm.Coded].
func (e *Error) ErrorCode() string { return e.Code }

// ErrorName is the error's class as TypeScript and the log know it.
func (e *Error) ErrorName() string { return e.Name }

// Failure is the result that reports err to the model.
func Failure(err error) Result {
	fault := &Fault{Message: err.Error()}
	if coded, ok := errors.AsType[llm.Coded](err); ok && coded.ErrorCode() != "" {
		fault.Info = &session.ErrorInfo{Name: "HarnessError", Code: coded.ErrorCode()}
		if named, ok := coded.(interface{ ErrorName() string }); ok {
			fault.Info.Name = named.ErrorName()
		}
	}
	return Result{Shown: Shown{IsError: true, Content: []llm.Block{llm.Text("Error: " + fault.Message)}}, Error: fault}
}
