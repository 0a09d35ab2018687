package loop

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
)

// runTools runs a reply's calls, logging each before it starts and each result in order.
func (s *step) runTools(ctx context.Context, reply *llm.Message) (progress, error) {
	type logged struct {
		arguments string
		seq       int
	}
	var calls []*tool.Call
	record := map[*tool.Call]*logged{}
	for i := range reply.Content {
		if block := &reply.Content[i]; block.Type == llm.ToolCallBlock {
			call := &tool.Call{ID: block.ID, Name: block.Name, Arguments: tool.ParseArguments(block.Arguments), Agent: s.at.Agent}
			calls, record[call] = append(calls, call), &logged{arguments: block.Arguments}
		}
	}
	if len(calls) == 0 {
		return answered, nil
	}
	tools, err := need(ctx, s, tool.Service)
	if err != nil {
		return answered, err
	}
	state := continues
	err = tools.ExecuteAll(ctx, tool.Batch{
		Calls: calls, MaxParallel: s.config().MaxParallelToolCalls,
		Begin: func(call *tool.Call) error {
			e, err := session.ToolCall.Append(s.log, session.Call{Step: s.number(), CallID: call.ID, Name: call.Name, Arguments: record[call].arguments})
			if err == nil {
				record[call].seq = e.Seq
			}
			return err
		},
		Commit: func(call *tool.Call, result tool.Result) error {
			if result.ConcludesTurn {
				state = answered
			}
			return s.logResult(call, record[call].seq, result)
		},
	})
	return state, err
}

func (s *step) logResult(call *tool.Call, callSeq int, result tool.Result) error {
	record := session.Result{Step: s.number(), Message: session.ResultMessage(call.ID, result.Content, result.IsError), Meta: result.Meta}
	if result.Error != nil {
		record.Error = result.Error.Info
	}
	if _, err := session.ToolResult.Place(s.log, record, session.Placement{Sources: []int{callSeq}}); err != nil {
		return err
	}
	for _, message := range result.AdditionalContexts {
		if err := s.at.Agent.Inbox().Append(agent.NextStep, message); err != nil {
			return err
		}
	}
	return nil
}
