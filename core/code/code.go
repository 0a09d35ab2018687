// Package code runs programs that a model has written. A program reaches
// nothing but the functions that it is given.
package code

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service runs programs.
	Service = kernel.Key[Runtime]{Name: "codeRuntime"}
	// Logging decides what the log keeps of the result of a program's call.
	Logging = kernel.Waterfall[Entry, []llm.Block]{Name: "tools/code-dispatch-log"}
)

// Runtime runs each program in a fresh realm.
type Runtime interface {
	// Language is what programs are written in.
	//
	//dsh:property
	Language() string
	// Isolation names what keeps a program in.
	//
	//dsh:property
	Isolation() string
	// Run returns when the program and its calls have ended. The program's failure is part of the result.
	Run(ctx context.Context, request Request) (Result, error)
}

// Request is the body of an async function, and its globals.
type Request struct {
	Program  string      `json:"program"`
	Bindings []Namespace `json:"bindings"`
}

// Function is what a program can call and await.
type Function = func(ctx context.Context, args jsontext.Value) (jsontext.Value, error)

// Namespace is a global object of functions.
type Namespace struct {
	Global    string              `json:"global"`
	Functions map[string]Function `json:"functions"`
	// ErrorClass, if set, is the global class of what the functions throw.
	ErrorClass *ErrorClass `json:"errorClass,omitzero"`
	// Begin, if set, stands in for Functions where order matters. It is called in
	// the program's order and does not wait; the function that it returns does.
	Begin func(ctx context.Context, name string, args jsontext.Value) func() (jsontext.Value, error) `json:"-"`
}

// ErrorClass names a class of errors, and its property for the function that failed.
type ErrorClass struct {
	Name               string `json:"name"`
	MemberNameProperty string `json:"memberNameProperty"`
}

// Result is what a program printed and returned.
type Result struct {
	Value jsontext.Value `json:"value,omitzero"`
	Logs  []string       `json:"logs"`
	Error *Failure       `json:"error,omitzero"`
}

// Failure is why a program failed. Kind is exception, timeout, abort, invalid-output or output-limit.
type Failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Entry is the result of a program's call, about to be logged. Call is the run_code call.
type Entry struct {
	Call      *tool.Call  `json:"exec"`
	Agent     agent.Agent `json:"agent,omitzero"`
	SubCallID string      `json:"subCallId"`
	Name      string      `json:"name"`
	IsError   bool        `json:"isError"`
	Content   []llm.Block `json:"content"`
}

// Scope implements [kernel.Scoped].
func (e Entry) Scope() *kernel.Scope { return agent.ScopeOf(e.Agent) }

// The events that log a program's calls. The model sees neither.
const (
	DispatchStarted session.Kind[Dispatch]   = "tool/code-dispatch-start"
	DispatchEnded   session.Kind[Dispatched] = "tool/code-dispatch"
)

// Dispatch is a call that a program makes.
type Dispatch struct {
	RootCallID   string         `json:"rootCallId"`
	ParentCallID string         `json:"parentCallId"`
	SubCallID    string         `json:"subCallId"`
	Name         string         `json:"name"`
	Arguments    jsontext.Value `json:"arguments"`
}

// Dispatched is that call with its result.
type Dispatched struct {
	Dispatch
	IsError bool        `json:"isError"`
	Content []llm.Block `json:"content"`
}
