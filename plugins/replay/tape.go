package replay

import (
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/driver"
)

// tape is what one session's model said, and what came of it.
type tape struct {
	id    string
	turns []*turn
	calls []*call
}

type turn struct {
	prompt  *llm.Message // nil if a plugin began the turn
	replies []reply
}

type reply struct {
	blocks   []llm.Block
	planning bool
}

type call struct {
	llm.Block
	then *tool.Shown // nil if it never came to an end
	now  *tool.Shown
	// reused marks a call that was not run, as its result stands.
	reused bool
}

func newTape(h *session.History, from int) *tape {
	t, current, planning := &tape{id: h.Header().ID}, new(turn), false
	open := map[string]*call{}
	for e := range h.Log().Since(from, string(session.TurnStart), string(session.UserMessage),
		string(session.AssistantMessage), string(session.ToolResult), string(plan.ModeSet)) {
		if e.Op != nil && e.Op.Replace {
			continue
		}
		if e.Type == string(session.TurnStart) {
			current = new(turn)
		}
		if mode, ok := plan.ModeSet.Of(e); ok {
			planning = mode.Active
		}
		if message, ok := session.UserMessage.Of(e); ok && current.prompt == nil && message.Source.Kind != llm.FromPlugin && message.Source.Form == "" {
			current.prompt = message
		}
		if said, ok := session.AssistantMessage.Of(e); ok && len(said.Message.Content) > 0 {
			if current.replies = append(current.replies, reply{said.Message.Content, planning}); len(current.replies) == 1 {
				t.turns = append(t.turns, current)
			}
			for _, block := range said.Message.Content {
				if block.Type == llm.ToolCallBlock {
					open[block.ID] = &call{Block: block}
					t.calls = append(t.calls, open[block.ID])
				}
			}
		}
		if id, shown, cutShort := resultOf(e); open[id] != nil && !cutShort {
			open[id].then = shown
		}
	}
	return t
}

// resultOf returns nil for any other event.
func resultOf(e *session.Event) (callID string, _ *tool.Shown, cutShort bool) {
	result, ok := session.ToolResult.Of(e)
	if !ok {
		return "", nil, true
	}
	callID, shown := driver.Outcome(result)
	cutShort = result.Error != nil && slices.Contains(
		[]string{tool.CodeAborted, tool.CodeNotDispatched, "TOOL_NOT_STARTED", "TOOL_OUTCOME_UNKNOWN"}, result.Error.Code)
	return callID, &shown, cutShort
}
