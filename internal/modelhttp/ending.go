package modelhttp

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/transcript"
)

// endings maps the finish reasons, in any protocol, of replies that can be used. Tool calls are told by their presence.
var endings = map[string]llm.FinishKind{
	"": llm.Stop, "stop": llm.Stop, "end": llm.Stop, "end_turn": llm.Stop, "eos": llm.Stop, "eos_token": llm.Stop, "stop_sequence": llm.Stop,
	"pause_turn": llm.Stop, "tool_calls": llm.Stop, "tool_call": llm.Stop, "tool_use": llm.Stop, "function_call": llm.Stop,
	"length": llm.MaxTokens, "max_tokens": llm.MaxTokens, "max_output_tokens": llm.MaxTokens, "model_length": llm.MaxTokens,
}

// IsPlainStop reports whether a finish reason says that nothing was cut short.
func IsPlainStop(reason string) bool { return endings[strings.ToLower(reason)] == llm.Stop }

// Finish judges a reply by its finish reason, which is empty if the server gave none, and returns its last chunks.
func (b *Blocks) Finish(reason string, usage *llm.Usage, replayState jsontext.Value) ([]llm.Chunk, error) {
	reason = strings.ToLower(reason)
	kind, usable := endings[reason]
	calls := slices.DeleteFunc(slices.Clone(b.all), func(block *Block) bool { return block.kind != llm.ToolCallBlock })
	switch {
	case !usable:
		return nil, badEnding(reason)
	case kind == llm.MaxTokens:
	case reason == "" && slices.ContainsFunc(calls, func(call *Block) bool { return !call.IsObject() }):
		return nil, llm.Fail(llm.CodeStreamClosed, "the reply ended in the middle of a tool call")
	case len(calls) > 0:
		kind = llm.ToolCalls
	case strings.Contains(reason, "tool") || reason == "function_call":
		return nil, llm.Fail(llm.CodeEmptyResponse, "the reply announced a tool call and held none")
	case !slices.ContainsFunc(b.all, func(block *Block) bool { return block.kind == llm.TextBlock && !block.blank() }):
		return nil, llm.Fail(llm.CodeEmptyResponse, "the reply held no answer")
	}
	for _, call := range calls {
		if call.blank() {
			call.Add([]byte(`"{}"`))
		}
	}
	chunks := b.end()
	if usage != nil {
		chunks = append(chunks, llm.Chunk{Type: llm.UsageReport, Usage: usage})
	}
	return append(chunks, llm.Chunk{Type: llm.Finish, Reason: &llm.FinishReason{Kind: kind}, ReplayState: replayState}), nil
}

func (b *Block) blank() bool { return strings.TrimSpace(b.Text()) == "" }

func badEnding(reason string) *llm.Failure {
	switch {
	case reason == "insufficient_system_resource":
		return llm.Fail(llm.CodeServer, "the server ran short of resources and broke off the reply")
	case strings.Contains(reason, "error") || strings.Contains(reason, "malformed") || strings.HasPrefix(reason, "abort"):
		return llm.Fail(llm.CodeServer, "the server broke off the reply (%s)", reason)
	case reason == "model_context_window_exceeded":
		return llm.Fail(llm.CodeContextExceeded, "the conversation has filled the model's context window")
	case reason == "content_filter" || reason == "refusal":
		return llm.Fail("CONTENT_FILTER", "the provider's content filter stopped the reply")
	}
	return llm.Fail(strings.ToUpper(transcript.PlainName(reason)), "the reply was stopped with the reason %q", reason)
}
