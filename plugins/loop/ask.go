package loop

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
)

// ask returns the model's reply, trying again for as long as a listener says to.
func (s *step) ask(ctx context.Context) (*llm.Message, llm.FinishKind, error) {
	for ctx.Err() == nil {
		models, err := need(ctx, s, llm.Service)
		if err != nil {
			return nil, "", err
		}
		request, retryPolicy, err := s.request(ctx, models)
		if err != nil {
			return nil, "", err
		}
		reply, chunks, err := s.listen(ctx, models, request)
		if err != nil {
			return nil, "", err
		}
		reason := reply.Reason()
		if reason.Failure == nil || ctx.Err() != nil {
			message, err := s.keep(request, reply, chunks)
			if reason.Failure != nil && err == nil {
				err = ctx.Err()
			}
			return message, reason.Kind, err
		}
		failed := agent.FailedRequest{Step: s.at, Provider: request.Provider, Failure: reason.Failure, RetryPolicy: retryPolicy}
		recovery, err := agent.RequestError.Run(ctx, s.c, failed, func(context.Context) (*agent.Recovery, error) { return nil, nil })
		if err != nil {
			return nil, "", err
		}
		if recovery == nil || recovery.Kind != agent.Retry {
			return nil, "", reason.Failure
		}
	}
	return nil, "", ctx.Err()
}

// listen logs a reply's chunks as they arrive, and returns their seqs.
func (s *step) listen(ctx context.Context, models llm.Models, request *llm.Request) (*llm.Reply, []int, error) {
	reply, seqs := new(llm.Reply), []int{}
	for chunk := range models.Stream(ctx, request) {
		e, err := session.AssistantChunk.Append(s.log, session.Chunk{Step: s.number(), Chunk: chunk})
		if err != nil {
			return nil, nil, err
		}
		seqs = append(seqs, e.Seq)
		reply.Add(chunk)
	}
	return reply, seqs, nil
}

// keep logs a finished reply, or what there is of a cancelled one.
func (s *step) keep(request *llm.Request, reply *llm.Reply, chunks []int) (*llm.Message, error) {
	source := llm.Source{Kind: llm.FromModel, Provider: request.Provider, Model: request.Model, ReplayState: reply.ReplayState}
	message := llm.NewMessage(llm.Assistant, source, reply.Blocks()...)
	interrupted := reply.Reason().Failure != nil
	if interrupted && len(message.Content) == 0 {
		return message, nil
	}
	kept := session.Reply{Step: s.number(), Message: message, Usage: reply.Usage, Interrupted: interrupted}
	_, err := session.AssistantMessage.Place(s.log, kept, session.Placement{Sources: chunks})
	return message, err
}
