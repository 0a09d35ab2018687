package completions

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

// reply implements [modelhttp.Decoder].
type reply struct {
	history *transcript.Transcript
	blocks  modelhttp.Blocks
	mould   mould

	text, reasoning *modelhttp.Block
	calls           []*call
	opaque          opaque
	usage           *usage
	reason          string
	done, streamed  bool
}

func (r *reply) Progress() modelhttp.Progress {
	switch {
	case r.done:
		return modelhttp.Closed
	case r.reason != "":
		return modelhttp.Whole
	}
	return modelhttp.Open
}

func (r *reply) Frame(data []byte) error {
	if r.mould.fit(data) {
		return nil
	}
	r.mould.add = nil
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		r.done = true
		return nil
	}
	var f frame
	if err := jsonx.Unmarshal(data, &f); err != nil {
		return modelhttp.Misfit(Name, data, err)
	}
	if err := f.fault(data); err != nil {
		return err
	}
	r.count(f.Usage)
	for i := range f.Choices {
		c := &f.Choices[i]
		if c.Error.set() {
			return modelhttp.Reported(c.Error.raw)
		}
		// One reply was asked for. Some gateways number their only choice by frame or by block.
		if len(f.Choices) == 1 || cmp.Or(c.Index.text(), "0") == "0" {
			r.choice(c)
		}
	}
	if len(f.Choices) == 1 && r.reason == "" && f.Choices[0].Delta != nil {
		r.remember(data, f.Choices[0].Delta)
	}
	return nil
}

// fault returns the error that a frame reports, or amounts to.
func (f *frame) fault(data []byte) error {
	other := ""
	switch kind := f.Type.text(); {
	case f.Error.set():
		return modelhttp.Reported(data)
	case len(f.Choices) > 0 || f.Usage != nil && kind == "" && f.Object.text() != "response":
	case kind == "message" || kind == "message_start":
		other = llm.AnthropicMessages
	case strings.HasPrefix(kind, "response.") || f.Object.text() == "response":
		other = llm.OpenAIResponses
	case f.Candidates.set():
		other = "Gemini's own protocol"
	case f.Message.raw.Kind() == '{':
		other = "Ollama's own protocol"
	case kind != "ping" && (f.Message.set() || f.Msg.set() || f.Detail.set()):
		return modelhttp.Reported(data)
	}
	if other != "" {
		return modelhttp.WrongProtocol(other, Name)
	}
	return nil
}

// count keeps the last usage that counts anything: some servers send zeros in every other frame.
func (r *reply) count(u *usage) {
	if u != nil && *u != (usage{}) {
		r.usage = u
	}
}

func (r *reply) choice(c *choice) {
	r.count(c.Usage)
	reason := c.FinishReason.text()
	switch {
	case c.Delta != nil && c.Delta.hasContent():
		// A finish reason that more content follows was premature.
		r.streamed, r.reason = true, ""
		r.add(c.Delta)
	case c.Message != nil && !r.streamed:
		r.add(c.Message)
		if c.Delta == nil {
			reason = cmp.Or(reason, "stop")
		}
	case c.Delta != nil:
		r.add(c.Delta)
	}
	if c.Message != nil && r.streamed {
		r.completeCalls(c.Message.ToolCalls)
	}
	// A closing "stop" must not hide that the reply was cut short.
	if reason != "" && reason != "null" && (r.reason == "" || modelhttp.IsPlainStop(r.reason)) {
		r.reason = reason
	}
}

func (d *delta) hasContent() bool {
	_, thought := d.thought()
	return d.Content.set() || d.Refusal.set() || thought.set() || len(d.ToolCalls) > 0 || d.FunctionCall != nil
}

// thought returns the reasoning and its field's name. Some servers send the same text under two names.
func (d *delta) thought() (string, value) {
	for i, v := range []value{d.ReasoningContent, d.Reasoning, d.ReasoningText} {
		if v.set() && v.raw.Kind() == '"' {
			return reasoningFields[i], v
		}
	}
	return "", value{}
}

func (r *reply) add(d *delta) {
	field, thought := d.thought()
	r.opaque.add(d, field)
	r.addReasoning(thought.raw)
	for _, detail := range d.ReasoningDetails {
		if text := detailText(detail); text != "" && r.opaque.reasoningField == "" {
			r.addReasoning(jsonx.AppendString(nil, text))
		}
	}
	addContent(d.Content.raw, r.addText, r.addReasoning)
	addContent(d.Refusal.raw, r.addText, r.addReasoning)
	for i := range d.ToolCalls {
		r.addCall(&d.ToolCalls[i], i > 0)
	}
	if f := d.FunctionCall; f != nil && len(d.ToolCalls) == 0 && (f.Name.set() || len(r.calls) > 0) {
		r.addCall(&callDelta{Function: *f}, false)
	}
}

// addContent takes a string, or parts that hold text and thinking.
func addContent(content jsontext.Value, text, thinking func([]byte)) {
	switch content.Kind() {
	case '"':
		text(content)
	case '[':
		var list []map[string]jsontext.Value
		_ = jsonx.Unmarshal(content, &list) // the parts that could be read stand
		for _, part := range list {
			addContent(part["thinking"], thinking, thinking)
			addContent(part["text"], text, thinking)
		}
	}
}

func (r *reply) addText(quoted []byte)      { r.grow(&r.text, llm.TextBlock, quoted) }
func (r *reply) addReasoning(quoted []byte) { r.grow(&r.reasoning, llm.ReasoningBlock, quoted) }

func (r *reply) grow(block **modelhttp.Block, kind llm.BlockType, quoted []byte) {
	if len(quoted) <= len(`""`) {
		return
	}
	if *block == nil {
		*block = r.blocks.Open(kind)
	}
	(*block).Add(quoted)
}

// remember makes a mould of a frame whose only news is one piece of text or reasoning.
func (r *reply) remember(data []byte, d *delta) {
	if len(d.ToolCalls) > 0 || d.FunctionCall != nil || d.Refusal.set() || d.hasOpaque() {
		return
	}
	switch _, thought := d.thought(); {
	case !thought.set() && d.Content.set() && d.Content.raw.Kind() == '"':
		r.mould.cast(data, d.Content, r.addText)
	case thought.set() && !d.Content.set():
		r.mould.cast(data, thought, r.addReasoning)
	}
}

func (r *reply) Finish() ([]llm.Chunk, error) {
	var counts *llm.Usage
	if r.usage != nil {
		counts = r.usage.counts()
	}
	return r.blocks.Finish(r.reason, counts, r.opaque.state(r.calls))
}
