// Package workflow runs scripts that direct subagents. A script runs in QuickJS
// and can do nothing but start children, none of which outlives it.
package workflow

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/workflow"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/quickjs"
	"github.com/dsh/dsh/kernel"
)

//go:embed globals.js
var globals string

const (
	maxMemoryBytes = 256 << 20
	maxNoteBytes   = 2_000
	maxNotes       = 100_000
	// A child waits on the network, not for a core.
	defaultConcurrency = 16
)

// Config is the config of the row workflow-worker-thread.
type Config struct {
	Provider string `json:"provider"`
	// MaxConcurrentAgents is 16 if it is 0.
	MaxConcurrentAgents int `json:"maxConcurrentAgents"`
	MaxTotalAgents      int `json:"maxTotalAgents"`
	MaxItemsPerCall     int `json:"maxItemsPerCall"`
	// SyncTimeoutMs bounds how long a script runs between two waits.
	SyncTimeoutMs int `json:"syncTimeoutMs"`
	// DisposeGraceMs bounds how long disposing a run waits for it.
	DisposeGraceMs int `json:"disposeGraceMs"`
}

// Validate checks the limits.
func (c *Config) Validate() error {
	if min(c.MaxTotalAgents, c.MaxItemsPerCall, c.SyncTimeoutMs) < 1 || min(c.MaxConcurrentAgents, c.DisposeGraceMs) < 0 {
		return errors.New("maxTotalAgents, maxItemsPerCall and syncTimeoutMs count from 1, and the other limits from 0")
	}
	return nil
}

// Engine is the row workflow-worker-thread.
var Engine = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-workflow-worker-thread",
	Needs:    []kernel.Dep{subagent.Service},
	Defaults: Config{Provider: "spawn", MaxTotalAgents: 1000, MaxItemsPerCall: 4096, SyncTimeoutMs: 5000, DisposeGraceMs: 5000},
	Setup:    func(c *kernel.Context, config Config) error { return workflow.Service.Provide(c, &engine{c, config}) },
})

type engine struct {
	c      *kernel.Context
	config Config
}

// run is one script at work.
type run struct {
	*engine
	request workflow.Request
	info    workflow.Info
	stop    context.CancelCauseFunc
	seats   chan struct{}
	started atomic.Int64

	// These belong to the script's goroutine.
	asked, notes int
	lastSeated   chan struct{}
}

type cancellation string

func (c cancellation) Error() string { return "cancelled: " + string(c) }

func (e *engine) Start(request workflow.Request) (workflow.Run, error) {
	if request.Parent == nil || strings.TrimSpace(request.Meta.Name) == "" {
		return workflow.Run{}, llm.Fail("META_INVALID", "a workflow needs a parent and meta.name")
	}
	r := &run{
		engine: e, request: request, info: workflow.Info{ID: cmp.Or(request.ID, uuid.NewString()), Meta: request.Meta},
		seats: make(chan struct{}, cmp.Or(e.config.MaxConcurrentAgents, defaultConcurrency)), lastSeated: make(chan struct{}),
	}
	close(r.lastSeated)
	var ctx context.Context
	ctx, r.stop = context.WithCancelCause(e.c.Lifetime())
	cancel := func(reason string) { r.stop(cancellation(cmp.Or(reason, "by its caller"))) }
	var result workflow.Result
	done := make(chan struct{})
	workflow.Started.Emit(e.c, r.info)
	go func() {
		defer close(done)
		defer r.stop(nil)
		defer context.AfterFunc(request.Parent.Ctx().Lifetime(), func() { cancel("its agent has ended") })()
		result = r.execute(ctx)
	}()
	await := func(ctx context.Context) (workflow.Result, error) {
		select {
		case <-done:
			return result, nil
		case <-ctx.Done():
			return workflow.Result{}, context.Cause(ctx)
		}
	}
	return workflow.Run{Info: r.info, Result: await, Cancel: cancel, Dispose: func(ctx context.Context) error {
		cancel("")
		ctx, release := context.WithTimeout(ctx, time.Duration(e.config.DisposeGraceMs)*time.Millisecond)
		defer release()
		_, _ = await(ctx) // what outlasts the grace is left to end by itself
		return nil
	}}, nil
}

func (r *run) execute(ctx context.Context) workflow.Result {
	input := struct {
		Args     jsontext.Value `json:"args,omitzero"`
		MaxItems int            `json:"maxItems"`
	}{r.request.Args, r.config.MaxItemsPerCall}
	program := quickjs.Program{
		Prelude: globals, Input: jsonx.Must(input), Source: "(async () => {\n" + r.request.Script + "\n})",
		Begin: r.begin, Tell: r.tell, MaxBytes: maxMemoryBytes, Burst: time.Duration(r.config.SyncTimeoutMs) * time.Millisecond,
	}
	value, err := program.Run(ctx)
	result := workflow.Result{StopReason: workflow.Completed, AgentsStarted: int(r.started.Load())}
	if err != nil {
		result.StopReason, result.Error = workflow.Errored, err.Error()
		if _, ok := errors.AsType[cancellation](err); ok {
			result.StopReason = workflow.Cancelled
		}
	}
	workflow.Ended.Emit(r.c, workflow.End{Info: r.info, Result: result})
	result.Value = value
	return result
}

func (r *run) tell(kind string, value jsontext.Value) error {
	var text string
	if err := jsonx.Unmarshal(value, &text); err != nil {
		return err
	}
	if r.notes++; r.notes > maxNotes {
		return fmt.Errorf("the script logged more than %d lines", maxNotes)
	}
	note := workflow.Note{Info: r.info, Text: cut.Head(text, maxNoteBytes)}
	switch kind {
	case "phase":
		workflow.Phased.Emit(r.c, note)
	case "log":
		workflow.Logged.Emit(r.c, note)
	default:
		return errors.New(note.Text)
	}
	return nil
}

// order is the arguments of agent().
type order struct {
	Prompt   string         `json:"prompt"`
	Schema   jsontext.Value `json:"schema,omitzero"`
	Label    string         `json:"label,omitzero"`
	Phase    string         `json:"phase,omitzero"`
	Provider string         `json:"provider,omitzero"`
	Model    string         `json:"model,omitzero"`
}

// begin serves agent(). A child that fails gives null, and one that cannot start ends the run.
func (r *run) begin(ctx context.Context, _ string, args jsontext.Value) func() (jsontext.Value, error) {
	r.asked++
	seq, previous, seated := r.asked, r.lastSeated, make(chan struct{})
	r.lastSeated = seated
	o, err := r.read(args)
	if err != nil {
		r.stop(err)
	}
	return func() (jsontext.Value, error) {
		<-previous
		r.seats <- struct{}{} // those who hold seats end with ctx
		defer func() { <-r.seats }()
		close(seated)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		value, err := r.delegate(ctx, seq, o)
		if err != nil {
			r.stop(fmt.Errorf("agent() number %d could not start: %w", seq, err))
		}
		return value, err
	}
}

func (r *run) read(args jsontext.Value) (o order, err error) {
	limit := r.config.MaxTotalAgents
	if r.request.MaxTotalAgents > 0 {
		limit = min(limit, r.request.MaxTotalAgents)
	}
	switch err := jsonx.Strict(args, &o); {
	case err != nil:
		return o, fmt.Errorf("agent() takes a prompt and {schema, label, phase, provider, model}: %w", err)
	case strings.TrimSpace(o.Prompt) == "":
		return o, errors.New("agent() needs a prompt")
	case r.asked > limit:
		return o, fmt.Errorf("the script asked for more than %d agents", limit)
	}
	if o.Schema.Kind() == 'n' {
		o.Schema = nil
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(o.Prompt), "\n")
	o.Label = cmp.Or(o.Label, cut.Head(firstLine, 48))
	return o, nil
}

func (r *run) delegate(ctx context.Context, seq int, o order) (jsontext.Value, error) {
	subagents, name := subagent.Service.Get(r.c), cmp.Or(r.request.SubagentProvider, r.config.Provider)
	request := subagent.Request{
		Label: o.Label, Prompt: []llm.Block{llm.Text(o.Prompt)}, Parent: r.request.Parent,
		Options: agent.Options{Provider: o.Provider, Model: o.Model}, OutputSchema: o.Schema,
	}
	if provider := subagents.GetProvider(name); provider != nil && provider.Capabilities.DepthLimit {
		request.MaxDepth = new(subagent.DefaultMaxDepth)
	}
	child, err := subagents.Start(ctx, name, request)
	if err != nil {
		return nil, err
	}
	r.started.Add(1)
	news := workflow.AgentNews{Info: r.info, Agent: workflow.Agent{Seq: seq, Label: o.Label, Phase: o.Phase, ChildID: child.ID}}
	workflow.AgentStarted.Emit(r.c, news)
	result := child.Finish()
	var value jsontext.Value
	news.Agent.Outcome, news.Agent.Problem = workflow.Completed, result.Problem()
	switch {
	case result.StopReason == subagent.Aborted:
		news.Agent.Outcome = workflow.Cancelled
	case result.StopReason != subagent.Completed:
		news.Agent.Outcome = workflow.Failed
	case o.Schema != nil:
		value = result.Structured
	default:
		value = jsonx.AppendString(nil, llm.TextOf(result.Output))
	}
	workflow.AgentEnded.Emit(r.c, news)
	return value, nil
}
