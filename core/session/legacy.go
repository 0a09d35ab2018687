package session

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// Event types that only older logs have.
const (
	steeringMessage = "steering/message"
	headerDelta     = "request/header-delta"
	modeSet         = "mode/set"
)

// object is a JSON object whose members stay as they were written.
type object map[string]jsontext.Value

// objectOf gives an empty object for any other JSON.
func objectOf(data jsontext.Value) object {
	var o object
	if jsonx.Unmarshal(data, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func (o object) take(name string) jsontext.Value {
	value := o[name]
	delete(o, name)
	return value
}

// startsWithMember reports whether name is among the members that open an
// object with numbers or ids before it. That is how current records begin,
// which spares reading them whole to learn that they are not older ones.
func startsWithMember(data jsontext.Value, name string) bool {
	head, _, _ := bytes.Cut(data[1:min(len(data), 64)], []byte("{"))
	return bytes.Contains(head, []byte(`"`+name+`":`))
}

// upgrade gives a record that an older release wrote its present shape.
func (h *History) upgrade(e *Event) error {
	if len(e.Data) == 0 {
		return nil
	}
	switch e.Type {
	case headerDelta, modeSet:
		return fmt.Errorf("%w: %s records are no longer read", ErrUnsupported, e.Type)
	case string(RequestHeader):
		if string(objectOf(e.Data)["reason"]) == `"fallback"` {
			return fmt.Errorf("%w: fallback request headers are no longer read", ErrUnsupported)
		}
	case string(TurnStart):
		if data := objectOf(e.Data); data.take("trigger") != nil {
			e.Data = jsonx.Must(data)
		}
	case string(TurnEnd):
		upgradeEnding(e)
	case steeringMessage:
		data := objectOf(e.Data)
		delete(data, "turn")
		if e.Type, e.Data = string(UserMessage), data["message"]; e.Data == nil {
			e.Data = jsonx.Must(data)
		}
		return h.upgrade(e)
	case string(UserMessage):
		if !startsWithMember(e.Data, "id") {
			h.upgradePrompt(e)
		}
	case string(AssistantMessage), string(ToolResult):
		if !startsWithMember(e.Data, "message") {
			h.upgradeFlatMessage(e)
		}
	}
	return nil
}

func (h *History) legacyID(seq int) jsontext.Value {
	return jsonx.Must(fmt.Sprintf("legacy-message:%s:%d", h.header.ID, seq))
}

func (h *History) upgradePrompt(e *Event) {
	if data := objectOf(e.Data); data["id"] == nil && data["content"] != nil {
		data["id"], data["role"] = h.legacyID(e.Seq), jsonx.Must(llm.User)
		e.Data = jsonx.Must(data)
	}
}

func (h *History) upgradeFlatMessage(e *Event) {
	data := objectOf(e.Data)
	if data["message"] != nil || data["content"] == nil {
		return
	}
	message := map[string]any{"id": h.legacyID(e.Seq)}
	if AssistantMessage.is(e) {
		source := objectOf(data.take("provenance"))
		source["kind"] = jsonx.Must(llm.FromModel)
		message["role"], message["source"], message["content"] = llm.Assistant, source, data.take("content")
	} else {
		call := data.take("callId")
		message["role"], message["source"] = llm.User, object{"kind": jsonx.Must(llm.FromTool), "callId": call}
		message["content"] = []object{{
			"type": jsonx.Must(llm.ToolResultBlock), "toolCallId": call,
			"content": data.take("content"), "isError": data.take("isError"),
		}}
		// A pruned result keeps the identity of the one that it replaces.
		if e.Op != nil && e.Op.Replace {
			if original := h.log.At(e.Op.Start); original != nil {
				message["id"] = objectOf(objectOf(original.Data)["message"])["id"]
			}
		}
	}
	data["message"] = jsonx.Must(message)
	e.Data = jsonx.Must(data)
}

func upgradeEnding(e *Event) {
	var old struct {
		Turn   int `json:"turn"`
		Reason struct {
			Ending
			Failure *llm.Failure `json:"failure"`
			Message string       `json:"message"`
			Code    string       `json:"code"`
		} `json:"reason"`
	}
	if jsonx.Unmarshal(e.Data, &old) != nil {
		return
	}
	var ending Ending
	switch reason := old.Reason; {
	case reason.Kind == "disposed":
		ending = Ending{Kind: Aborted, Cause: &Cause{Kind: "disposed"}}
	case reason.Kind == Aborted && reason.Cause == nil:
		ending = Ending{Kind: Aborted, Cause: &Cause{Kind: "legacy"}}
	case reason.Kind == Errored && reason.Error == nil:
		flat := &llm.Failure{Message: reason.Message, Code: cmp.Or(reason.Code, llm.CodeUnknown)}
		ending = Ending{Kind: Errored, Error: cmp.Or(reason.Failure, flat)}
	default:
		return
	}
	e.Data = jsonx.Must(EndedTurn{old.Turn, ending})
}
