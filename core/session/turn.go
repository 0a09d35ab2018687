package session

import (
	"fmt"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// What the model is told of a call that its turn left without a result.
const (
	outcomeUnknown = "The turn was cut short while this call was under way, so it may or may not have taken effect. " +
		"If it changes anything, check the present state before you repeat it."
	notStarted = "The turn was cut short before this call began. Nothing was done."
)

// Repair closes a turn that a crash left open, as of the time of its last event.
func (h *History) Repair() {
	if turn, open := h.turn(); open {
		time := h.log.At(h.log.Len() - 1).Time
		h.closeStep(turn, time)
		h.addOwn(string(TurnEnd), EndedTurn{turn, Ending{Kind: Interrupted}}, time, Placement{})
	}
}

// InTurn reports whether the last turn has not ended.
func (h *History) InTurn() bool {
	_, open := h.turn()
	return open
}

// turn returns the number of the last turn and whether it is still open.
func (h *History) turn() (number int, open bool) {
	start := h.latest[string(TurnStart)]
	data, _ := TurnStart.Of(start)
	return data.Turn, later(start, h.latest[string(TurnEnd)])
}

func later(a, b *Event) bool { return a != nil && (b == nil || a.Seq > b.Seq) }

// closeStep answers the open turn's unanswered calls and ends its last step.
func (h *History) closeStep(turn int, time int64) {
	from, stepStart := h.latest[string(TurnStart)], h.latest[string(StepStart)]
	if later(stepStart, from) {
		from = stepStart
	}
	for _, call := range h.unanswered(from.Seq) {
		text, fault, placement := notStarted, &ErrorInfo{"ToolNotStartedError", "TOOL_NOT_STARTED"}, Placement{Op: appended}
		if call.logged != nil {
			text, fault = outcomeUnknown, &ErrorInfo{"ToolOutcomeUnknownError", "TOOL_OUTCOME_UNKNOWN"}
			placement.Sources = []int{call.logged.Seq}
		}
		message := ResultMessage(call.id, []llm.Block{llm.Text(text)}, true)
		message.ID = fmt.Sprintf("interrupted-tool-result-%s-%d", call.id, h.log.Len())
		h.addOwn(string(ToolResult), Result{Step: Step{turn, call.step}, Message: message, Error: fault}, time, placement)
	}
	if step, ok := StepStart.Of(from); ok && later(from, h.latest[string(StepEnd)]) {
		h.addOwn(string(StepEnd), step, time, Placement{})
	}
}

type openCall struct {
	id     string
	step   int
	logged *Event
}

func (h *History) unanswered(seq int) []openCall {
	var calls []openCall
	for e := range h.log.Since(seq, string(AssistantMessage), string(ToolCall), string(ToolResult)) {
		if e.Op != nil && e.Op.Replace {
			continue
		}
		if reply, ok := AssistantMessage.Of(e); ok && reply.Message != nil {
			for _, block := range reply.Message.Content {
				if block.Type == llm.ToolCallBlock && block.ID != "" {
					calls = append(calls, openCall{id: block.ID, step: reply.Step.Step})
				}
			}
		} else if call, ok := ToolCall.Of(e); ok {
			if i := slices.IndexFunc(calls, func(c openCall) bool { return c.id == call.CallID && c.logged == nil }); i >= 0 {
				calls[i].logged = e
			}
		} else if result, ok := ToolResult.Of(e); ok && result.Message != nil {
			if i := slices.IndexFunc(calls, func(c openCall) bool { return c.id == result.Message.Source.CallID }); i >= 0 {
				calls = slices.Delete(calls, i, i+1)
			}
		}
	}
	return calls
}

// addOwn adds an event that this package made and so knows to be valid.
func (h *History) addOwn(kind string, data any, time int64, placement Placement) {
	e := &Event{Type: kind, Seq: h.log.Len(), Time: time, Data: jsonx.Must(data), Placement: placement}
	if err := h.add(e, nil); err != nil {
		panic(err)
	}
}
