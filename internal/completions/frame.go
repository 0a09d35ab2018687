package completions

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/modelhttp"
)

// frame is one event of a stream, or a whole reply that was not streamed.
type frame struct {
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage"`
	Error   value    `json:"error"`
	// The rest tell an error without the usual wrapper, or another protocol.
	Object     value `json:"object"`
	Type       value `json:"type"`
	Candidates value `json:"candidates"`
	Message    value `json:"message"`
	Msg        value `json:"msg"`
	Detail     value `json:"detail"`
}

type choice struct {
	Index        value  `json:"index"`
	Delta        *delta `json:"delta"`
	Message      *delta `json:"message"`
	FinishReason value  `json:"finish_reason"`
	Usage        *usage `json:"usage"`
	Error        value  `json:"error"`
}

type delta struct {
	Content          value       `json:"content"`
	Refusal          value       `json:"refusal"`
	ReasoningContent value       `json:"reasoning_content"`
	Reasoning        value       `json:"reasoning"`
	ReasoningText    value       `json:"reasoning_text"`
	ToolCalls        []callDelta `json:"tool_calls"`
	FunctionCall     *function   `json:"function_call"`
	ReasoningDetails []object    `json:"reasoning_details"`
	ExtraContent     value       `json:"extra_content"`
	ReasoningOpaque  value       `json:"reasoning_opaque"`
	EncryptedContent value       `json:"encrypted_content"`
}

type callDelta struct {
	Index    value    `json:"index"`
	ID       value    `json:"id"`
	Type     value    `json:"type"`
	Function function `json:"function"`
	// Opaque holds what else came, such as a thought signature.
	Opaque map[string]jsontext.Value `json:",embed"`
}

type function struct {
	Name      value `json:"name"`
	Arguments value `json:"arguments"`
}

// value is JSON of any type, with its place in the frame. It refers to the frame's bytes.
type value struct {
	raw jsontext.Value
	end int
}

func (v *value) UnmarshalJSONFrom(in *jsontext.Decoder) (err error) {
	v.raw, err = in.ReadValue()
	v.end = int(in.InputOffset())
	return err
}

// set reports whether the value says anything.
func (v value) set() bool { return modelhttp.SaysSomething(v.raw) }

// text returns a string's content or a number's digits.
func (v value) text() string {
	switch v.raw.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, v.raw) // the only error reports what was replaced with U+FFFD
		return string(text)
	case '0':
		return string(v.raw)
	}
	return ""
}

type usage struct {
	Prompt        modelhttp.Count `json:"prompt_tokens"`
	Completion    modelhttp.Count `json:"completion_tokens"`
	CacheHit      modelhttp.Count `json:"prompt_cache_hit_tokens"`
	Cached        modelhttp.Count `json:"cached_tokens"`
	PromptDetails struct {
		Cached  modelhttp.Count `json:"cached_tokens"`
		Written modelhttp.Count `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning modelhttp.Count `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func (u *usage) counts() *llm.Usage {
	read, written := cmp.Or(u.PromptDetails.Cached, u.CacheHit, u.Cached), u.PromptDetails.Written
	return &llm.Usage{
		InputTokens: int(max(0, u.Prompt-read-written)), OutputTokens: int(u.Completion),
		CacheReadTokens: int(read), CacheWriteTokens: int(written), ReasoningTokens: int(u.CompletionDetails.Reasoning),
	}
}
