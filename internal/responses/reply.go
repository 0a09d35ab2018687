package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/items"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
)

// frame is one event of a stream, or a whole response that was not streamed.
type frame struct {
	items.Head
	outcome
	Index        *int           `json:"output_index"`
	ItemID       string         `json:"item_id"`
	SummaryIndex int            `json:"summary_index"`
	Delta        jsontext.Value `json:"delta"`
	Item         jsontext.Value `json:"item"`
	Arguments    jsontext.Value `json:"arguments"`
	Response     struct {
		outcome
		Error jsontext.Value `json:"error"`
	} `json:"response"`
}

type outcome struct {
	Status     string           `json:"status"`
	Output     []jsontext.Value `json:"output"`
	Usage      *usage           `json:"usage"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

type item struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Phase     string         `json:"phase"`
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Encrypted string         `json:"encrypted_content"`
	Content   []part         `json:"content"`
	Summary   []part         `json:"summary"`
	raw       jsontext.Value
}

type part struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

type usage struct {
	Input        modelhttp.Count `json:"input_tokens"`
	Output       modelhttp.Count `json:"output_tokens"`
	InputDetails struct {
		Read    modelhttp.Count `json:"cached_tokens"`
		Written modelhttp.Count `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	OutputDetails struct {
		Reasoning modelhttp.Count `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

// kinds has the types of items, and of the events that add to them.
var kinds = map[string]llm.BlockType{
	"message": llm.TextBlock, "response.output_text.delta": llm.TextBlock, "response.refusal.delta": llm.TextBlock,
	"reasoning": llm.ReasoningBlock, "response.reasoning_text.delta": llm.ReasoningBlock, "response.reasoning_summary_text.delta": llm.ReasoningBlock,
	"function_call": llm.ToolCallBlock, "response.function_call_arguments.delta": llm.ToolCallBlock,
}

// reply implements [modelhttp.Decoder]. An item's last form overrules its deltas.
type reply struct{ items.Reply }

func (r *reply) Frame(data []byte) error {
	var f frame
	if err := r.Decode(data, &f, &f.Head); err != nil {
		return err
	}
	switch kind := kinds[f.Type]; {
	case kind != "":
		r.grow(kind, &f)
	case f.Type == "response.reasoning_summary_part.added" && f.SummaryIndex > 0:
		f.Delta = jsontext.Value(`"\n\n"`)
		r.grow(llm.ReasoningBlock, &f)
	case f.Type == "response.output_item.added" || f.Type == "response.output_item.done":
		r.take(f.Index, readItem(f.Item), f.Type == "response.output_item.done", true)
	case f.Type == "response.function_call_arguments.done":
		if slot := r.find(llm.ToolCallBlock, f.Index, f.ItemID); slot != nil {
			slot.Settle(items.Arguments(f.Arguments))
		}
	case f.Type == "response.failed" || f.Response.Error.Kind() == '{':
		return modelhttp.Reported(f.Response.Error)
	case f.Type == "response.completed" || f.Type == "response.incomplete":
		f.Response.Status = cmp.Or(f.Response.Status, strings.TrimPrefix(f.Type, "response."))
		r.end(&f.Response.outcome)
	case f.Type == "response.done": // some gateways' word for either
		r.end(&f.Response.outcome)
	case f.Object == "response":
		r.end(&f.outcome)
	}
	return nil
}

// find goes by position, as some gateways change an item's id at each event, or else by any id.
func (r *reply) find(kind llm.BlockType, index *int, ids ...string) *items.Slot {
	anonymous := strings.Join(ids, "") == ""
	for _, slot := range slices.Backward(r.Slots) {
		switch {
		case slot.Type != kind:
		case index != nil && slot.Index != nil:
			if *index == *slot.Index {
				return slot
			}
		case anonymous, slot.ID != "" && slices.Contains(ids, slot.ID), slot.CallID != "" && slices.Contains(ids, slot.CallID):
			return slot
		}
	}
	return nil
}

func (r *reply) grow(kind llm.BlockType, f *frame) {
	slot := r.find(kind, f.Index, f.ItemID)
	if slot == nil && kind == llm.ToolCallBlock {
		return // the call comes whole at its end
	}
	if slot == nil {
		slot = r.Open(kind, f.Index)
		slot.ID = f.ItemID
	}
	slot.Add(f.Delta)
}

func readItem(raw jsontext.Value) *item {
	it := &item{raw: raw}
	_ = jsonx.Unmarshal(raw, it) // the fields that could be read stand
	return it
}

func (r *reply) take(index *int, it *item, done, mayBeNew bool) {
	if it.Type == "" {
		return
	}
	slot := r.find(kinds[it.Type], index, it.ID, it.CallID)
	if slot == nil || it.CallID != "" && slot.CallID != "" && it.CallID != slot.CallID && !done {
		if !mayBeNew {
			return
		}
		slot = r.Open(kinds[it.Type], index)
	}
	slot.ID, slot.Phase = cmp.Or(it.ID, slot.ID), cmp.Or(it.Phase, slot.Phase)
	if slot.Type == llm.ToolCallBlock {
		slot.Name(it.CallID, it.Name)
	}
	switch {
	case done:
		settle(slot, it)
	case slot.Type == llm.ToolCallBlock:
		slot.Begin(items.Arguments(it.Arguments))
	case slot.Type == llm.TextBlock:
		slot.Begin(join(it.Content, ""))
	}
}

func settle(slot *items.Slot, it *item) {
	switch slot.Type {
	case llm.TextBlock:
		slot.Settle(join(it.Content, ""))
	case llm.ToolCallBlock:
		slot.Settle(items.Arguments(it.Arguments))
	case llm.ReasoningBlock:
		if slot.Text() == "" {
			slot.Settle(cmp.Or(join(it.Summary, "\n\n"), join(it.Content, "")))
		}
		// With neither, the item only refers to something that the server has not stored.
		if it.Encrypted != "" || len(it.Content) > 0 {
			slot.Sealed = it.raw
		}
	default:
		slot.Sealed = it.raw
	}
}

func join(parts []part, separator string) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text + p.Refusal
	}
	return strings.Join(texts, separator)
}

// takeOutput reads the list that ends a reply. As its ids may not be those of the
// stream, only their number tells the texts and calls that were never streamed.
func (r *reply) takeOutput(output []jsontext.Value) {
	streamed, calls := map[llm.BlockType]int{}, 0
	for _, slot := range r.Slots {
		streamed[slot.Type]++
	}
	for i, raw := range output {
		it := readItem(raw)
		kind := kinds[it.Type]
		if kind == llm.ToolCallBlock {
			calls++
		}
		if len(streamed) == 0 || streamed[kind] == 0 && (kind == llm.TextBlock || kind == llm.ToolCallBlock) {
			r.take(&i, it, true, true)
		} else {
			r.take(nil, it, true, kind == llm.ToolCallBlock && calls > streamed[kind])
		}
	}
}

func (r *reply) end(o *outcome) {
	r.takeOutput(o.Output)
	if r.Reason, r.Closed = cmp.Or(o.Incomplete.Reason, o.Status), true; r.Reason == "completed" {
		r.Reason = "stop"
	}
	if u := o.Usage; u != nil {
		read, written := int(u.InputDetails.Read), int(u.InputDetails.Written)
		r.Usage = &llm.Usage{
			InputTokens: max(0, int(u.Input)-read-written), OutputTokens: int(u.Output),
			CacheReadTokens: read, CacheWriteTokens: written, ReasoningTokens: int(u.OutputDetails.Reasoning),
		}
	}
	// The server refuses an item's id without the reasoning that led to it.
	if slices.ContainsFunc(r.Slots, func(s *items.Slot) bool { return s.Type == llm.ReasoningBlock && s.Sealed == nil }) {
		for _, slot := range r.Slots {
			slot.ID = ""
		}
	}
}
