package session

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// MaxEventBytes limits the data of one event.
const MaxEventBytes = 128 << 20

// decoderDepth is the nesting that the JSON reader accepts.
const decoderDepth = 10_000

// known reports whether DeepSeek Harness reads a type without the ignorable flag.
func known(kind string) bool {
	switch kind {
	case "agent-preset/selected", "agent/inbox/spliced", "approval/asked", "approval/decided", "approval/policy",
		"assistant/chunk", "assistant/message", "command/done", "command/run",
		"compaction/end", "compaction/prune", "compaction/start", "compaction/summary",
		"feedback/record", "goal/change", "hook/invoked", "hook/result", "llm/retry", "llm/retry-started",
		"permission/preset", "plan/mode", "request/context", "request/header", "sandbox/mode", "schedule/change",
		"session/end-seed", "session/title", "session/title-llm-request", "step/end", "step/start",
		"subagent/descriptor", "team/member", "team/message/delivered", "team/message/queued", "team/task",
		"todo/write", "tool-workflow/agent-end", "tool-workflow/agent-start", "tool-workflow/run-end",
		"tool-workflow/run-start", "tool/call", "tool/code-dispatch", "tool/code-dispatch-start", "tool/result",
		"turn/end", "turn/start", "user/message", "web/deepseek-search-llm-request":
		return true
	}
	return false
}

// draft encodes and checks all of an event that does not depend on the log.
func draft(kind string, data any, placement Placement) (*Event, *llm.Message, error) {
	if kind == "" || kind == steeringMessage || kind == headerDelta || kind == modeSet || packedKind(kind) != "" {
		return nil, nil, errors.New("this name cannot be used as an event's type")
	}
	encoded, err := jsonx.Marshal(data)
	if err != nil {
		return nil, nil, err
	}
	if err := checkSize(encoded); err != nil {
		return nil, nil, err
	}
	e := &Event{Type: kind, Data: encoded, Placement: placement, Ignorable: !known(kind)}
	if e.Sources = slices.Clone(e.Sources); len(e.Sources) == 0 && !AssistantMessage.is(e) {
		e.Sources = nil
	}
	if e.Op == nil && onSurface(kind) {
		e.Op = appended
	}
	message, err := checkData(e, data)
	if err == nil && message != nil {
		err = checkLists(message, data)
	}
	return e, message, err
}

// checkLists refuses a message that came as JSON without its content. Go's types always write it.
func checkLists(m *llm.Message, given any) error {
	switch given.(type) {
	case *llm.Message, Reply, Result:
		return nil
	}
	lacking := func(b llm.Block) bool { return b.Type == llm.ToolResultBlock && b.Content == nil }
	return require(m.Content != nil && !slices.ContainsFunc(m.Content, lacking), "a message and a tool result each need a list as their content")
}

func checkSize(data jsontext.Value) error {
	if len(data) > MaxEventBytes {
		return fmt.Errorf("its data has %d bytes, and the limit is %d", len(data), MaxEventBytes)
	}
	// The stored line is one level deeper than the data.
	if len(data) >= 2*decoderDepth && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) >= decoderDepth &&
		!slices.Concat(jsontext.Value("["), data, jsontext.Value("]")).IsValid(jsonx.Options) {
		return errors.New("its data is nested too deeply")
	}
	return nil
}

// typed gives an event's data as a T, decoding it unless it was given as one.
func typed[T any](e *Event, given any) (T, error) {
	data, ok := given.(T)
	if ok {
		return data, nil
	}
	var decoded T
	err := jsonx.Unmarshal(e.Data, &decoded)
	return decoded, err
}

// checkData refuses data that would make the log unreadable, and returns its message if it has one.
func checkData(e *Event, given any) (*llm.Message, error) {
	switch e.Type {
	case string(UserMessage):
		message, err := typed[*llm.Message](e, given)
		return message, cmp.Or(err, checkMessage(message, llm.User))
	case string(AssistantMessage):
		reply, err := typed[Reply](e, given)
		return reply.Message, cmp.Or(err, checkReply(reply.Message))
	case string(ToolResult):
		result, err := typed[Result](e, given)
		return result.Message, cmp.Or(err, checkResult(result.Message))
	case string(RequestHeader):
		change, err := typed[HeaderChange](e, given)
		config := change.Header.Config
		return nil, cmp.Or(err, require(config.Provider != "" && config.Model != "" && change.Reason != "fallback",
			"a request header needs a provider, a model and the reason initial, resume or change"))
	case string(TurnStart):
		start, err := typed[Turn](e, given)
		return nil, cmp.Or(err, require(start.Turn > 0, "turns count from 1"))
	case string(TurnEnd):
		var end EndedTurn
		err := jsonx.Strict(e.Data, &end)
		return nil, cmp.Or(err, require(end.Turn > 0 && end.Reason.valid(),
			"the end of a turn needs its number and a reason, with an error only if it failed and a cause only if it was aborted"))
	}
	return nil, nil
}

func require(holds bool, rule string) error {
	if holds {
		return nil
	}
	return errors.New(rule)
}

func (e Ending) valid() bool {
	return e.Kind != "" && (e.Error != nil) == (e.Kind == Errored) && (e.Cause == nil || e.Kind == Aborted)
}

func checkMessage(m *llm.Message, role llm.Role) error {
	if m == nil || m.ID == "" || m.Role != role || m.Source.Kind == "" {
		return fmt.Errorf("the message needs an id, the role %q and a source with a kind", role)
	}
	return nil
}

func checkReply(m *llm.Message) error {
	if err := checkMessage(m, llm.Assistant); err != nil {
		return err
	}
	return require(m.Source.Kind == llm.FromModel && m.Source.Provider != "" && m.Source.Model != "",
		`the message needs a source of kind "model" with its provider and model`)
}

func checkResult(m *llm.Message) error {
	if err := checkMessage(m, llm.User); err != nil {
		return err
	}
	call := m.Source.CallID
	return require(m.Source.Kind == llm.FromTool && call != "" &&
		len(m.Content) == 1 && m.Content[0].Type == llm.ToolResultBlock && m.Content[0].ToolCallID == call,
		`the message needs a source of kind "tool" with a callId, and one tool-result block for that call`)
}

// rewriteResult returns the original's data with the content of its replacement,
// which may differ in nothing else. Starting from the original keeps what Go's
// types drop, such as isError: false, which DeepSeek Harness compares.
func rewriteResult(original, replacement *Event) (jsontext.Value, error) {
	before, ok := ToolResult.Of(original)
	if !ok || checkResult(before.Message) != nil {
		return nil, errOneResult
	}
	after, _ := ToolResult.Of(replacement)
	content := after.Message.Content[0].Content
	before.Message.Content[0].Content = content
	if !sameJSON(before, after) {
		return nil, errors.New("a tool result that replaces another may differ only in its content")
	}
	data := objectOf(original.Data)
	message := objectOf(data["message"])
	var blocks []object
	if err := jsonx.Unmarshal(message["content"], &blocks); err != nil {
		return nil, err
	}
	blocks[0]["content"] = jsonx.Must(content)
	message["content"] = jsonx.Must(blocks)
	data["message"] = jsonx.Must(message)
	return jsonx.Marshal(data)
}

func sameJSON(a, b any) bool {
	var left, right any
	return jsonx.Unmarshal(jsonx.Must(a), &left) == nil && jsonx.Unmarshal(jsonx.Must(b), &right) == nil &&
		reflect.DeepEqual(left, right)
}
