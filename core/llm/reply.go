package llm

import (
	"cmp"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Reply assembles chunks. The zero value is ready to use.
type Reply struct {
	Usage       *Usage
	ReplayState jsontext.Value

	reason *FinishReason
	order  []*partialBlock
	blocks map[int]*partialBlock
}

type partialBlock struct {
	block Block
	text  strings.Builder
	ended bool
}

// Collect reads a whole stream.
func Collect(stream iter.Seq[Chunk]) *Reply {
	reply := new(Reply)
	for chunk := range stream {
		reply.Add(chunk)
	}
	return reply
}

// Add takes the next chunk. A delta needs no block-start before it.
func (r *Reply) Add(chunk Chunk) {
	switch chunk.Type {
	case BlockStart:
		r.partial(chunk.Index, chunk.BlockType)
	case TextDelta:
		r.partial(chunk.Index, TextBlock).text.WriteString(chunk.Text)
	case ReasoningDelta:
		r.partial(chunk.Index, ReasoningBlock).text.WriteString(chunk.Text)
	case ToolCallDelta:
		p := r.partial(chunk.Index, ToolCallBlock)
		p.block.ID, p.block.Name = cmp.Or(p.block.ID, chunk.ID), cmp.Or(p.block.Name, chunk.Name)
		p.text.WriteString(chunk.ArgumentsDelta)
	case BlockEnd:
		if chunk.Block != nil {
			*r.partial(chunk.Index, chunk.Block.Type) = partialBlock{block: *chunk.Block, ended: true}
		}
	case UsageReport:
		r.Usage = chunk.Usage
	case Finish:
		r.reason, r.ReplayState = chunk.Reason, chunk.ReplayState
	}
}

func (r *Reply) partial(index int, kind BlockType) *partialBlock {
	p := r.blocks[index]
	if p == nil {
		if r.blocks == nil {
			r.blocks = map[int]*partialBlock{}
		}
		p = &partialBlock{block: Block{Type: kind}}
		r.blocks[index], r.order = p, append(r.order, p)
	}
	return p
}

// Reason says how the reply ended. A stream that stopped without saying has failed.
func (r *Reply) Reason() FinishReason {
	if r.reason == nil {
		return FinishReason{Errored, Fail(CodeStreamClosed, "the model's reply ended before it was finished")}
	}
	reason := *r.reason
	if reason.Failure == nil && (reason.Kind == Errored || reason.Kind == Aborted) {
		reason.Failure = Fail(CodeUnknown, "the model's reply ended with %q and no cause", reason.Kind)
	}
	return reason
}

// Blocks returns the content so far. Tool calls are left out unless the reply
// was finished, so that nothing half-written runs.
func (r *Reply) Blocks() []Block {
	kind := r.Reason().Kind
	blocks := make([]Block, 0, len(r.order))
	for _, p := range r.order {
		block := p.block
		switch {
		case block.Type == ToolCallBlock && kind != Stop && kind != ToolCalls:
			continue
		case p.ended:
		case block.Type == ToolCallBlock:
			block.Arguments = p.text.String()
		case p.text.Len() == 0:
			continue
		default:
			block.Text = p.text.String()
		}
		blocks = append(blocks, block)
	}
	return blocks
}
