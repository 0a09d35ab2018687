package loop

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/session"
)

// lastFrame is what this process last logged for a session, so that a step
// compares with it and reads nothing back.
var lastFrame session.Local[loggedFrame]

type loggedFrame struct {
	frame *session.Frame
	model session.RequestedModel
}

// request logs whatever the model is about to see that is new, and builds the request from the log.
func (s *step) request(ctx context.Context, models llm.Models) (*llm.Request, *llm.RetryPolicy, error) {
	prompts, err := need(ctx, s, prompt.Service)
	if err != nil {
		return nil, nil, err
	}
	assembly, err := prompts.Assemble(ctx, s.at.Subject)
	if err != nil {
		return nil, nil, err
	}
	rendered, err := prompts.Render(assembly)
	if err != nil {
		return nil, nil, err
	}
	if err := logFacts(s.log, rendered.Contexts); err != nil {
		return nil, nil, err
	}
	call, err := s.chooseModel(ctx, models)
	if err != nil {
		return nil, nil, err
	}
	frame := &session.Frame{Config: call.Config, AdapterDefaults: call.AdapterDefaults, System: rendered.System, Tools: assembly.Tools}
	if err := logFrame(s.log, frame, call.Context); err != nil {
		return nil, nil, err
	}
	return &llm.Request{
		CallConfig: frame.Config, System: frame.System, Tools: frame.Tools,
		Messages: s.log.DeriveMessages(), SessionID: s.log.ID(), FromLog: true, Lifetime: s.at.Agent.Ctx().Lifetime(),
	}, call.RetryPolicy, nil
}

func (s *step) chooseModel(ctx context.Context, models llm.Models) (llm.PreparedCall, error) {
	config, err := agent.Request.Run(ctx, s.c, s.at, func(context.Context) (llm.CallConfig, error) {
		return llm.CallConfig{Selection: s.at.Agent.Model(), MaxTokens: s.at.Agent.Options().MaxTokens}, nil
	})
	if err != nil {
		return llm.PreparedCall{}, err
	}
	return models.PrepareCall(ctx, config)
}

func logFrame(log *session.Session, frame *session.Frame, limits *llm.ModelContext) error {
	last := lastFrame.Of(log)
	if !sameFrame(last.frame, frame) {
		reason := "change"
		if last.frame == nil {
			last.model, _ = session.RequestContext.Latest(log)
			reason = "initial"
			if log.Latest(string(session.RequestHeader)) != nil {
				reason = "resume"
			}
		}
		if _, err := session.RequestHeader.Append(log, session.HeaderChange{Header: *frame, Reason: reason}); err != nil {
			return err
		}
		last.frame = frame
	}
	model := session.RequestedModel{Provider: frame.Config.Provider, Model: frame.Config.Model}
	if limits != nil {
		model.ContextWindow = limits.ContextWindow
	}
	if model != last.model {
		if _, err := session.RequestContext.Append(log, model); err != nil {
			return err
		}
		last.model = model
	}
	return nil
}

func sameFrame(a, b *session.Frame) bool {
	return a != nil && a.System == b.System && a.AdapterDefaults == b.AdapterDefaults && reflect.DeepEqual(a.Config, b.Config) &&
		slices.EqualFunc(a.Tools, b.Tools, func(x, y *llm.ToolSchema) bool {
			return x == y || x.Name == y.Name && x.Description == y.Description && bytes.Equal(x.Parameters, y.Parameters)
		})
}
