package sdkserver

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/rpc"
	"github.com/dsh/dsh/kernel"
)

// start gives an agent the client's model, and its ear if it takes questions.
func (s *server) start(p *setup) agent.Start {
	return agent.Start{Options: p.Options, Setup: func(_ context.Context, own *kernel.Context) error {
		questions, ok := human.QuestionService.Lookup(s.c)
		if !ok || !p.Capabilities.Questions {
			return nil
		}
		_, err := questions.RegisterProvider(own, s)
		return err
	}}
}

// Ask implements [human.QuestionProvider].
func (s *server) Ask(ctx context.Context, request human.QuestionRequest) (answers human.Answers, err error) {
	if request.Agent == nil {
		return answers, llm.Fail(human.CodeNobodyToAsk, "the question belongs to no session")
	}
	err = s.call(ctx, request.Agent, "question/request", rpc.Object{"questions": request.Questions}, &answers)
	return answers, err
}

func (s *server) approve(ctx context.Context, request human.ApprovalRequest, next func(context.Context) (human.Outcome, error)) (human.Outcome, error) {
	if p := s.setup.Load(); p == nil || !p.Capabilities.Approvals || request.Agent == nil {
		return next(ctx)
	}
	params := rpc.Object{"toolName": request.ToolName, "callId": request.CallID, "reason": request.Reason, "card": request.Card, "rules": request.Rules}
	if request.Call != nil {
		params["arguments"] = request.Call.Arguments
	}
	if request.Escalation != "" {
		params["escalation"] = request.Escalation
	}
	var answer struct {
		Outcome human.Outcome `json:"outcome"`
	}
	err := s.call(ctx, request.Agent, "approval/request", params, &answer)
	return answer.Outcome, err
}

// call asks the client once it has seen what led to the question.
func (s *server) call(ctx context.Context, a agent.Agent, method string, params rpc.Object, result any) error {
	params["sessionId"] = a.ID()
	if err := s.stream(a.Session()).CatchUp(ctx); err != nil {
		return err
	}
	return s.conn.Call(ctx, method, params, result)
}
