// Package tool is what the model can call. A tool gives three things: a typed
// value for programs, text for the model, and a card for people.
//
// A call passes through [PreExecute], approval if a listener asks, the guards,
// [Execute] around the tool's body, [PostExecute], the tool's FinalizeContent
// and [Finished]. A failure at any stage comes back as a result.
package tool

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service registers and runs tools.
	//
	//dsh:sealed
	Service = kernel.Key[Tools]{Name: "tools"}

	// PreExecute decides whether a call may run. An error, or anything but a valid decision, denies.
	PreExecute = kernel.Waterfall[*Call, Decision]{Name: "tools/pre-execute", Policy: true, Default: Decision{Kind: Allow}}
	// Execute wraps the tool's body, for timeouts, retries and measurements.
	Execute = kernel.Waterfall[*Call, Result]{Name: "tools/execute"}
	// PostExecute may replace or block a result, a denial's too.
	PostExecute = kernel.Waterfall[Outcome, Review]{Name: "tools/post-execute", Default: Review{Kind: Accept}}
	// Finished gives the final result.
	Finished = kernel.Event[Outcome]{Name: "tools/result"}
	// Progress carries output from a call that is still running. It is not logged.
	//
	//dsh:nowait
	Progress = kernel.Event[Partial]{Name: "tools/progress"}
	// Changed fires when a tool or a restriction comes or goes.
	Changed = kernel.Event[kernel.Args]{Name: "tools/change"}
)

// Tools is the registry and the pipeline. A nil agent means the global view.
type Tools interface {
	// Register adds a tool in c's scope.
	Register(c *kernel.Context, definition *Definition) (kernel.Dispose, error)
	// Get returns the tool that an agent knows by a name, or nil.
	Get(name string, scope agent.Agent) *Definition
	// Schemas lists the tools that an agent can call, by name.
	Schemas(scope agent.Agent) []*llm.ToolSchema
	// Guard adds a veto that no listener can override. It returns the reason to deny, or "".
	//
	//dsh:policy
	Guard(c *kernel.Context, guard func(*Call) (string, error)) (kernel.Dispose, error)
	// Restrict filters the tools that c's scope inherits.
	//
	//dsh:policy
	Restrict(c *kernel.Context, restriction Restriction) (kernel.Dispose, error)
	// PresentAs sets how tools are shown to the model in c's scope.
	PresentAs(c *kernel.Context, mode Mode) (kernel.Dispose, error)
	// Presentation says how tools are shown to an agent.
	Presentation(scope agent.Agent) Mode
	// ExecutionMode says whether a call may overlap others.
	ExecutionMode(call *Call) Concurrency
	// Execute runs one call through the pipeline. It logs no call or result event.
	Execute(ctx context.Context, c *kernel.Context, call *Call) Result
	// ExecuteAll runs a reply's calls. Neighbours that are safe to overlap do;
	// every stage but the body keeps the calls' order.
	ExecuteAll(ctx context.Context, batch Batch) error
	// PresentCall is the card for a call, generic if its tool has none.
	PresentCall(name string, arguments jsontext.Value, scope agent.Agent) *Card
	// PresentResult is the card for a finished call, or nil if the call's card stands.
	PresentResult(name string, arguments jsontext.Value, shown Shown, scope agent.Agent) *Card
}

// Restriction keeps the tools in Allow, if it is set, less those in Deny.
type Restriction struct {
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitzero"`
}

// Mode is how tools are shown to the model: as calls, as functions for run_code, or both.
type Mode string

// The modes.
const (
	Native Mode = "native"
	Code   Mode = "code"
	Both   Mode = "both"
)

// Concurrency has the kind parallel or exclusive.
type Concurrency struct {
	Kind string `json:"kind"`
}

// Batch is the calls of one reply. An error from Begin or Commit stops it.
type Batch struct {
	Calls       []*Call `json:"calls"`
	MaxParallel int     `json:"maxParallel,omitzero"`
	// Begin is called before a call enters the pipeline.
	Begin func(*Call) error `json:"begin,omitzero"`
	// Commit is called with each result, in the calls' order.
	Commit func(*Call, Result) error `json:"commit"`
}

// Decision answers [PreExecute].
type Decision struct {
	// Kind is [Allow], [Deny] or [Ask].
	Kind   string `json:"kind"`
	Reason string `json:"reason,omitzero"`
}

// Review answers [PostExecute].
type Review struct {
	// Kind is [Accept], optionally with new Content or a new Value, or [Block] with Feedback.
	Kind               string         `json:"kind"`
	Content            []llm.Block    `json:"content,omitzero"`
	Value              any            `json:"value,omitzero"`
	Feedback           []llm.Block    `json:"feedback,omitzero"`
	AdditionalContexts []*llm.Message `json:"additionalContexts,omitzero"`
}

// The kinds of decision and review.
const (
	Allow  = "allow"
	Deny   = "deny"
	Ask    = "ask"
	Accept = "accept"
	Block  = "block"
)

// Outcome is a call with its result.
type Outcome struct {
	kernel.Args
	Call   *Call
	Result Result
}

// Scope implements [kernel.Scoped].
func (o Outcome) Scope() *kernel.Scope { return o.Call.Scope() }

// Partial is the next piece of a running call's output.
type Partial struct {
	kernel.Args
	Call *Call
	Text string
}

// Scope implements [kernel.Scoped].
func (p Partial) Scope() *kernel.Scope { return p.Call.Scope() }
