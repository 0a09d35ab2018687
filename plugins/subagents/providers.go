package subagents

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

var (
	//go:embed briefing.md
	childBriefing string
	//go:embed structured_output.md
	structuredDescription string
)

const structuredName = "structured_output"

// ProviderConfig is the config of the in-process providers.
type ProviderConfig struct {
	ProviderName string `json:"providerName"`
}

var (
	// Spawn is the row subagent-spawn-in-process. Its children start with no history.
	Spawn = inProcess("spawn", false)
	// Fork is the row subagent-fork-in-process. Its children start with the parent's finished turns.
	Fork = inProcess("fork", true)
)

func inProcess(name string, inherits bool) *kernel.Plugin {
	seed := func(parent agent.Agent) []*session.Event {
		if inherits {
			return finishedTurns(parent.Session())
		}
		return nil
	}
	return kernel.Define(kernel.Spec[ProviderConfig]{
		Name:     "@deepseek-ai/dsh-subagent-" + name + "-in-process",
		Needs:    []kernel.Dep{subagent.Service},
		Defaults: ProviderConfig{ProviderName: name},
		Setup: func(c *kernel.Context, config ProviderConfig) error {
			_, err := subagent.Service.Get(c).RegisterProvider(c, &subagent.Provider{
				Name: config.ProviderName, InheritsParentContext: inherits, Confined: true,
				Capabilities: subagent.Capabilities{OutputSchema: true, DepthLimit: true, ToolFilter: true, Persona: true},
				Start: func(ctx context.Context, request subagent.Request) (subagent.Run, error) {
					return runOnce(ctx, blueprint{Request: request, seed: seed(request.Parent)})
				},
				PrepareContinuable: func(_ context.Context, request subagent.Preparation) (subagent.Prepared, error) {
					return subagent.Prepared{Seed: seed(request.Parent)}, nil
				},
			})
			return err
		},
	})
}

func finishedTurns(log *session.Session) (events []*session.Event) {
	last := log.Latest(string(session.TurnEnd))
	for e := range log.Since(0) {
		if last == nil || e.Seq > last.Seq {
			break
		}
		events = append(events, e)
	}
	return events
}

// brief gives a new child its task, and returns the message's id. Its role is
// told in a message, so that the system prompt stays the parent's.
func brief(child agent.Agent, task []llm.Block, more string) (string, error) {
	if err := child.Inject(llm.Notice("subagent", "Working as a subagent", childBriefing+more)); err != nil {
		return "", err
	}
	message := llm.NewMessage(llm.User, llm.Source{Kind: llm.FromUser}, task...)
	return message.ID, child.Followup(message)
}

func runOnce(ctx context.Context, b blueprint) (subagent.Run, error) {
	var structured atomic.Pointer[jsontext.Value]
	var more string
	b.setup = func(*kernel.Context, tool.Tools) error { return nil }
	if b.OutputSchema != nil {
		definition, err := structuredTool(b.OutputSchema)
		if err != nil {
			return subagent.Run{}, llm.Fail("UNSUPPORTED_SCHEMA", "the output schema cannot be used: %v", err)
		}
		more = "Give that answer by calling " + structuredName + "."
		b.setup = func(own *kernel.Context, tools tool.Tools) error {
			// Only the final result counts, as a policy may still block the call.
			tool.Finished.On(own, func(outcome tool.Outcome) {
				if outcome.Call.Name == structuredName && !outcome.Result.IsError {
					structured.CompareAndSwap(nil, &outcome.Call.Arguments)
				}
			})
			_, err := tools.Register(own, definition)
			return err
		}
	}
	handle, err := b.create(ctx)
	if err != nil {
		return subagent.Run{}, err
	}
	child := handle.Agent
	if _, err := brief(child, b.Prompt, more); err != nil {
		return subagent.Run{}, errors.Join(err, handle.Dispose(context.Background()))
	}
	result := func(context.Context) (subagent.Result, error) {
		rest(ctx, child)
		result := resultOf(ctx, child.Session())
		if value := structured.Load(); value != nil {
			result.Structured = *value
		} else if b.OutputSchema != nil && result.StopReason == subagent.Completed {
			result.StopReason, result.Diagnostic = subagent.Failed, "it ended without calling "+structuredName
		}
		return result, nil
	}
	return subagent.Run{ID: child.ID(), LocalAgent: child, Result: result, Dispose: handle.Dispose}, nil
}

func structuredTool(text jsontext.Value) (*tool.Definition, error) {
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	if schema.Type != "object" {
		return nil, errors.New(`its type must be "object"`)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &tool.Definition{
		Name: structuredName, Description: structuredDescription, Parameters: text, Effects: tool.NoEffects,
		Execute: func(_ context.Context, arguments jsontext.Value, call *tool.Call) (any, error) {
			var value any
			if err := jsonx.Unmarshal(arguments, &value); err != nil {
				return nil, fmt.Errorf("reading the result: %w", err)
			}
			if err := resolved.Validate(value); err != nil {
				return nil, tool.InvalidArgs("the result does not fit the schema: %v", err)
			}
			call.ConcludeTurn()
			return "Delivered.", nil
		},
	}, nil
}
