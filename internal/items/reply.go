package items

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/internal/transcript"
)

// maxSlots bounds a reply's items, also those that never become a block.
const maxSlots = 4096

// Reply is the part of a [modelhttp.Decoder] that gathers items.
type Reply struct {
	Blocks  modelhttp.Blocks
	History *transcript.Transcript
	State   State
	Slots   []*Slot
	// Reason is the finish reason, and Closed says that nothing more follows.
	Reason string
	Closed bool
	Usage  *llm.Usage

	visible int
}

// Slot is an item in the making. It becomes a block when it has something to show.
type Slot struct {
	Item
	// Index and CallID are what the server calls it, beside its ID.
	Index  *int
	CallID string
	// Signature is a thinking block's, so far.
	Signature []byte

	reply *Reply
	block *modelhttp.Block
	// opening is the content that the item was announced with.
	opening string
}

// Progress implements [modelhttp.Decoder].
func (r *Reply) Progress() modelhttp.Progress {
	switch {
	case r.Closed:
		return modelhttp.Closed
	case r.Reason != "":
		return modelhttp.Whole
	}
	return modelhttp.Open
}

// Open starts an item. Kind is empty for one that is only kept.
func (r *Reply) Open(kind llm.BlockType, index *int) *Slot {
	slot := &Slot{Item: Item{Type: kind, At: r.visible}, Index: index, reply: r}
	r.Slots = append(r.Slots, slot)
	return slot
}

func (s *Slot) open() *modelhttp.Block {
	if s.block == nil {
		if s.block = s.reply.Blocks.Open(s.Type); s.Type != llm.ReasoningBlock {
			s.At = s.reply.visible
			s.reply.visible++
		}
	}
	return s.block
}

// Name says which call a slot is. Either may come late, and neither changes.
func (s *Slot) Name(callID, name string) {
	block := s.open()
	if block.ID == "" {
		block.Identify(callID, s.reply.History.Uses)
	}
	s.CallID, block.Name = cmp.Or(s.CallID, callID), cmp.Or(block.Name, name)
}

// Arguments reads a call's arguments, which servers give as an object or as a string that holds one.
func Arguments(value jsontext.Value) (text string) {
	if jsonx.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// Begin notes the content that an item is announced with. It counts only if what follows says less.
func (s *Slot) Begin(text string) { s.opening = cmp.Or(text, s.opening) }

// saysNothing reports whether arguments are missing or may be a placeholder.
func saysNothing(arguments string) bool { return arguments == "" || arguments == "{}" }

func (s *Slot) useOpening() {
	switch text := s.Text(); {
	case text == "", s.Type == llm.ToolCallBlock && saysNothing(text):
		s.Settle(s.opening)
	case s.Type == llm.ToolCallBlock && !s.block.IsObject() && transcript.IsObject(s.opening+text):
		s.Settle(s.opening + text)
	}
}

// Add appends a JSON string, or a call's arguments that came as an object. It passes over any other value.
func (s *Slot) Add(quoted jsontext.Value) {
	if s.Type == llm.ToolCallBlock && len(quoted) > 0 && quoted[0] == '{' {
		s.Settle(string(quoted))
	}
	if len(quoted) > len(`""`) && quoted[0] == '"' && s.Type != "" {
		s.open().Add(quoted)
	}
}

// Settle makes text the whole content, unless it is empty or a placeholder for arguments that have come.
func (s *Slot) Settle(text string) {
	if text != "" && (s.Type != llm.ToolCallBlock || !saysNothing(text) || s.Text() == "") {
		s.open().Settle(text)
	}
}

// Text returns the content so far.
func (s *Slot) Text() string {
	if s.block == nil {
		return ""
	}
	return s.block.Text()
}

// Finish implements [modelhttp.Decoder].
func (r *Reply) Finish() ([]llm.Chunk, error) {
	for _, slot := range r.Slots {
		// In a reply that was cut off, a placeholder must not pass for the arguments.
		if slot.opening != "" && (r.Reason != "" || r.Closed && !saysNothing(slot.opening)) {
			slot.useOpening()
		}
		switch {
		case slot.Type == llm.ToolCallBlock && slot.block != nil && slot.block.Name == "":
			return nil, llm.Fail(llm.CodeMalformedResponse, "the reply holds a tool call without a name")
		case slot.Sealed != nil:
			r.State.Items = append(r.State.Items, Item{At: slot.At, Sealed: slot.Sealed})
		case slot.block != nil && slot.Type != llm.ReasoningBlock && slot.ID+slot.Phase != "":
			r.State.Items = append(r.State.Items, slot.Item)
		}
	}
	return r.Blocks.Finish(r.Reason, r.Usage, r.State.Encode())
}

// Head is the fields of a frame that tell what it is. A protocol's frame embeds it.
type Head struct {
	Type    string         `json:"type"`
	Object  string         `json:"object"`
	Error   jsontext.Value `json:"error"`
	Choices jsontext.Value `json:"choices"`
	// Msg and Detail are how some gateways tell an error, with status 200.
	Msg    jsontext.Value `json:"msg"`
	Detail jsontext.Value `json:"detail"`
}

// Decode reads a frame, and returns the error that it reports or amounts to.
func (r *Reply) Decode(data []byte, frame any, head *Head) error {
	// Some gateways end every protocol as they do chat completions. That says nothing of the reply.
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		return nil
	}
	err, spoken := jsonx.Unmarshal(data, frame), r.State.Kind
	switch {
	case head.Type == "error", modelhttp.SaysSomething(head.Error),
		head.Type+head.Object == "" && (modelhttp.SaysSomething(head.Msg) || modelhttp.SaysSomething(head.Detail)):
		if jsontext.Value(data).IsValid(jsonx.Options) {
			return modelhttp.Reported(data)
		}
	case head.Choices.Kind() == '[':
		spoken = llm.ChatCompletions
	case head.Type == "message" || head.Type == "message_start":
		spoken = llm.AnthropicMessages
	case head.Object == "response" || strings.HasPrefix(head.Type, "response."):
		spoken = llm.OpenAIResponses
	}
	switch {
	case spoken != r.State.Kind:
		return modelhttp.WrongProtocol(spoken, r.State.Kind)
	case err != nil:
		return modelhttp.Misfit(r.State.Kind, data, err)
	case len(r.Slots) > maxSlots:
		return llm.Fail(llm.CodeMalformedResponse, "the reply has more than %d items", maxSlots)
	}
	return nil
}
