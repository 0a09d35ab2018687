package llm

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ChunkType says which fields of a [Chunk] apply.
type ChunkType string

// The types of chunk. Usage comes before Finish, which is last.
const (
	BlockStart     ChunkType = "block-start"
	TextDelta      ChunkType = "text-delta"
	ReasoningDelta ChunkType = "reasoning-delta"
	ToolCallDelta  ChunkType = "tool-call-delta"
	BlockEnd       ChunkType = "block-end"
	UsageReport    ChunkType = "usage"
	Finish         ChunkType = "finish"
)

// Chunk is one piece of a streamed reply.
type Chunk struct {
	Type           ChunkType      `json:"type"`
	Index          int            `json:"index,omitzero"`
	BlockType      BlockType      `json:"blockType,omitzero"`
	Text           string         `json:"text,omitzero"`
	ID             string         `json:"id,omitzero"`
	Name           string         `json:"name,omitzero"`
	ArgumentsDelta string         `json:"argumentsDelta,omitzero"`
	Block          *Block         `json:"block,omitzero"`
	Usage          *Usage         `json:"usage,omitzero"`
	Reason         *FinishReason  `json:"reason,omitzero"`
	ReplayState    jsontext.Value `json:"replayState,omitzero"`
}

// MarshalJSONTo writes exactly the fields of the chunk's type.
func (c *Chunk) MarshalJSONTo(out *jsontext.Encoder) error {
	shape := struct {
		Type           ChunkType      `json:"type"`
		Index          *int           `json:"index,omitzero"`
		BlockType      BlockType      `json:"blockType,omitzero"`
		Text           *string        `json:"text,omitzero"`
		ID             *string        `json:"id,omitzero"`
		Name           string         `json:"name,omitzero"`
		ArgumentsDelta *string        `json:"argumentsDelta,omitzero"`
		Block          *Block         `json:"block,omitzero"`
		Usage          *Usage         `json:"usage,omitzero"`
		Reason         *FinishReason  `json:"reason,omitzero"`
		ReplayState    jsontext.Value `json:"replayState,omitzero"`
	}{
		Type: c.Type, Index: &c.Index, BlockType: c.BlockType, Name: c.Name,
		Block: c.Block, Usage: c.Usage, Reason: c.Reason, ReplayState: c.ReplayState,
	}
	switch c.Type {
	case TextDelta, ReasoningDelta:
		shape.Text = &c.Text
	case ToolCallDelta:
		shape.ID, shape.ArgumentsDelta = &c.ID, &c.ArgumentsDelta
	case UsageReport, Finish:
		shape.Index = nil
	}
	return json.MarshalEncode(out, &shape)
}

// FinishKind says how a reply ended.
type FinishKind string

// The ways a reply ends.
const (
	Stop      FinishKind = "stop"
	ToolCalls FinishKind = "tool-calls"
	MaxTokens FinishKind = "max-tokens"
	Errored   FinishKind = "error"
	Aborted   FinishKind = "aborted"
)

// FinishReason ends a reply. Failure is set if it errored or was aborted.
type FinishReason struct {
	Kind    FinishKind `json:"kind"`
	Failure *Failure   `json:"failure,omitzero"`
}

// Failed is the chunk that ends a reply with err.
func Failed(err error) Chunk {
	reason := &FinishReason{Kind: Errored, Failure: FailureOf(err)}
	if reason.Failure.Code == CodeAborted {
		reason.Kind = Aborted
	}
	return Chunk{Type: Finish, Reason: reason}
}

// Usage counts one request's tokens. InputTokens leaves out cache hits.
type Usage struct {
	InputTokens      int `json:"inputTokens"`
	OutputTokens     int `json:"outputTokens"`
	CacheReadTokens  int `json:"cacheReadTokens,omitzero"`
	CacheWriteTokens int `json:"cacheWriteTokens,omitzero"`
	ReasoningTokens  int `json:"reasoningTokens,omitzero"`
}
