package replay

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
)

// provider names the recording as a provider and as a model.
const provider = "replay"

// intercept keeps a request that names a real provider, as for a summary, from reaching it.
func (p *player) intercept(ctx context.Context, request *llm.Request, next func(context.Context) (iter.Seq[llm.Chunk], error)) (iter.Seq[llm.Chunk], error) {
	if request.Provider == provider {
		return next(ctx)
	}
	return p.Stream(ctx, request), nil
}

// Stream implements [llm.Adapter] with the next reply of the session's tape.
func (p *player) Stream(_ context.Context, request *llm.Request) iter.Seq[llm.Chunk] {
	said, ok := p.next(request)
	if !ok {
		said.blocks = []llm.Block{llm.Text("This reply was not recorded.")}
	} else if planning, ok := plan.Service.Lookup(p.c); ok && request.SessionID == p.root.ID() {
		if _, err := planning.Set(agent.Service.Get(p.c).Get(request.SessionID), said.planning); err != nil {
			return slices.Values([]llm.Chunk{llm.Failed(err)})
		}
	}
	var chunks []llm.Chunk
	reason := &llm.FinishReason{Kind: llm.Stop}
	for i, block := range said.blocks {
		if block.Type == llm.ToolCallBlock {
			reason.Kind = llm.ToolCalls
		}
		chunks = append(chunks, llm.Chunk{Type: llm.BlockStart, Index: i, BlockType: block.Type}, llm.Chunk{Type: llm.BlockEnd, Index: i, Block: &block})
	}
	return slices.Values(append(chunks, llm.Chunk{Type: llm.Finish, Reason: reason}))
}

// next takes a reply off a tape, with its paths and ids changed to the replay's.
func (p *player) next(request *llm.Request) (said reply, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t, due := p.tapes[request.SessionID], &p.due
	if t == nil || request.Purpose != "" || len(t.turns) == 0 {
		return said, false
	}
	if request.SessionID != p.root.ID() {
		if due = &t.turns[0].replies; len(*due) == 1 {
			t.turns = t.turns[1:]
		}
	}
	if len(*due) == 0 {
		return said, false
	}
	said, *due = (*due)[0], (*due)[1:]
	said.blocks = slices.Clone(said.blocks)
	for i, block := range said.blocks {
		if block.Type != llm.ToolCallBlock {
			continue
		}
		said.blocks[i].Arguments = mapStrings(block.Arguments, p.toLive)
		if at := slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == block.ID }); at >= 0 {
			p.running[request.SessionID+" "+block.ID], t.calls = t.calls[at], t.calls[at+1:]
		}
	}
	return said, true
}

func (p *player) toLive(text string) string {
	for id, t := range p.tapes {
		if len(t.id) >= len("00000000-0000-0000-0000-000000000000") { // a chosen id may be a common word
			text = strings.ReplaceAll(text, t.id, id)
		}
	}
	return p.work.toCopy(text)
}

// ProviderInfo implements [llm.Adapter].
func (*player) ProviderInfo(string) llm.Provider { return llm.Provider{ID: provider, Name: "Replay"} }

// ProviderRetryPolicy implements [llm.Adapter].
func (*player) ProviderRetryPolicy(string) *llm.RetryPolicy { return nil }

// ListModels implements [llm.Adapter].
func (*player) ListModels(context.Context, string) ([]llm.Model, error) { return nil, nil }

// ResolveModel implements [llm.Adapter].
func (*player) ResolveModel(_ context.Context, _, model string) (llm.Model, error) {
	return llm.Model{Provider: provider, ID: model, Name: model, InputModalities: []string{"text", "image"}}, nil
}
