package anthropic

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/items"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
)

// frame is one event of a stream, or a whole message that was not streamed.
type frame struct {
	items.Head
	message
	Index   *int           `json:"index"`
	Message *message       `json:"message"`
	Block   jsontext.Value `json:"content_block"`
	Delta   block          `json:"delta"`
}

type message struct {
	Content    []jsontext.Value `json:"content"`
	StopReason string           `json:"stop_reason"`
	Usage      *usage           `json:"usage"`
}

// block is a content block, or a delta of one or of the message.
type block struct {
	Type        string         `json:"type"`
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Text        jsontext.Value `json:"text"`
	Thinking    jsontext.Value `json:"thinking"`
	Signature   string         `json:"signature"`
	Input       jsontext.Value `json:"input"`
	PartialJSON jsontext.Value `json:"partial_json"`
	StopReason  string         `json:"stop_reason"`
}

type usage struct {
	Input      modelhttp.Count `json:"input_tokens"`
	Output     modelhttp.Count `json:"output_tokens"`
	CacheRead  modelhttp.Count `json:"cache_read_input_tokens"`
	CacheWrite modelhttp.Count `json:"cache_creation_input_tokens"`
	Details    struct {
		Thinking modelhttp.Count `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

var kinds = map[string]llm.BlockType{
	"text": llm.TextBlock, "thinking": llm.ReasoningBlock, "tool_use": llm.ToolCallBlock,
	"text_delta": llm.TextBlock, "thinking_delta": llm.ReasoningBlock, "signature_delta": llm.ReasoningBlock, "input_json_delta": llm.ToolCallBlock,
}

// reply implements [modelhttp.Decoder]. Events and blocks of unknown types are passed over, as the protocol asks.
type reply struct {
	items.Reply
	keepUnsigned bool
}

func (r *reply) Frame(data []byte) error {
	var f frame
	if err := r.Decode(data, &f, &f.Head); err != nil {
		return err
	}
	switch f.Type {
	case "message":
		r.take(&f.message)
		r.Closed = true
	case "message_start":
		r.take(cmp.Or(f.Message, &message{}))
	case "content_block_start":
		r.start(f.Index, f.Block)
	case "content_block_delta":
		r.grow(f.Index, &f.Delta)
	case "message_delta":
		r.take(&message{StopReason: f.Delta.StopReason, Usage: f.Usage})
	case "message_stop":
		r.Closed = true
	}
	return nil
}

// take keeps the latest of each count, as a later report may leave some out.
func (r *reply) take(m *message) {
	for _, raw := range m.Content {
		r.start(nil, raw)
	}
	if r.Reason = cmp.Or(m.StopReason, r.Reason); m.Usage == nil {
		return
	}
	now, before := m.Usage, cmp.Or(r.Usage, &llm.Usage{})
	latest := func(now modelhttp.Count, before int) int { return cmp.Or(int(now), before) }
	r.Usage = &llm.Usage{
		InputTokens: latest(now.Input, before.InputTokens), OutputTokens: latest(now.Output, before.OutputTokens),
		CacheReadTokens: latest(now.CacheRead, before.CacheReadTokens), CacheWriteTokens: latest(now.CacheWrite, before.CacheWriteTokens),
		ReasoningTokens: latest(now.Details.Thinking, before.ReasoningTokens),
	}
}

func (r *reply) start(index *int, raw jsontext.Value) {
	var b block
	_ = jsonx.Unmarshal(raw, &b) // a block that cannot be read has no known type
	slot := r.Open(kinds[b.Type], index)
	switch b.Type {
	case "redacted_thinking":
		slot.Sealed = raw
	case "tool_use":
		slot.Name(b.ID, b.Name)
		slot.Begin(items.Arguments(b.Input))
	default:
		add(slot, &b)
	}
}

func (r *reply) grow(index *int, delta *block) {
	kind := kinds[delta.Type]
	for _, slot := range slices.Backward(r.Slots) {
		if index == nil || slot.Index != nil && *slot.Index == *index {
			if slot.Type == kind {
				add(slot, delta)
				return
			}
			break
		}
	}
	// Some gateways leave out the start of a text.
	if kind == llm.TextBlock || kind == llm.ReasoningBlock {
		add(r.Open(kind, index), delta)
	}
}

func add(slot *items.Slot, b *block) {
	slot.Add(b.Text)
	slot.Add(b.Thinking)
	slot.Add(b.PartialJSON)
	slot.Signature = append(slot.Signature, b.Signature...)
}

func (r *reply) Finish() ([]llm.Chunk, error) {
	for _, slot := range r.Slots {
		if text := slot.Text(); slot.Type == llm.ReasoningBlock && (len(slot.Signature) > 0 || r.keepUnsigned && text != "") {
			slot.Sealed = jsonx.Must(object{"type": "thinking", "thinking": text, "signature": string(slot.Signature)})
		}
	}
	return r.Reply.Finish()
}
