// Package compaction keeps a conversation within its model's window, by
// pruning tool results and by putting a summary in place of older messages.
// Both change only the surface: the log keeps everything.
package compaction

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service compacts histories.
	Service = kernel.Key[Engine]{Name: "compaction"}
	// PrunerService shortens long tool results.
	PrunerService = kernel.Key[Pruner]{Name: "toolResultPruner"}

	// Summarizing writes a summary. The default reads the messages in parts that fit the window.
	Summarizing = kernel.Waterfall[Stretch, Draft]{Name: "compaction/summarize"}
)

// Stretch is the messages that a summary will replace, with the prompt and tools of the last request.
type Stretch struct {
	agent.Subject
	System   string            `json:"system,omitzero"`
	Tools    []*llm.ToolSchema `json:"tools,omitzero"`
	Messages []*llm.Message    `json:"messages"`
}

// Draft is a summary, of which the text counts, and the model that wrote it.
type Draft struct {
	Summary  []llm.Block `json:"summary"`
	Provider string      `json:"provider,omitzero"`
	Model    string      `json:"model,omitzero"`
}

// Trigger is why a history is compacted unasked.
type Trigger string

// The triggers.
const (
	Pressure Trigger = "pressure"
	Overflow Trigger = "context-overflow"
)

// Engine never parts a call from its result. A nil result means that no summary was made.
type Engine interface {
	// CompactIfNeeded prunes, and then summarizes if that was not enough. It is for use within a turn.
	CompactIfNeeded(ctx context.Context, a agent.Agent, trigger Trigger) (*Result, error)
	// CompactNow summarizes an idle agent's history. Focus tells the summary what matters most.
	CompactNow(ctx context.Context, a agent.Agent, sourceCommandID, focus string) (*Result, error)
	// CompactRegion summarizes the surface from the node with seq start to that with seq end.
	CompactRegion(ctx context.Context, start, end int, a agent.Agent) (*Result, error)
}

// Result describes one compaction.
type Result struct {
	Identity
	StartSeq   int         `json:"startSeq"`
	SummarySeq int         `json:"summarySeq"`
	EndSeq     int         `json:"endSeq"`
	Summary    []llm.Block `json:"summary"`
	Shadow
}

// Pruner keeps the head and tail of long tool results.
type Pruner interface {
	// MeasureContent counts the characters of the text blocks.
	MeasureContent(blocks []llm.Block) int
	// PruneContent returns shorter content, or nil if it is short enough.
	PruneContent(blocks []llm.Block) []llm.Block
	// PruneSession prunes the surface but for its last spare nodes. It is for use within a turn.
	PruneSession(s *session.Session, spare int) (PruneResult, error)
}

// PruneResult lists what was pruned.
type PruneResult struct {
	Pruned       []PrunedEntry `json:"pruned"`
	CharsRemoved int           `json:"charsRemoved"`
}

// PrunedEntry is one pruned tool result.
type PrunedEntry struct {
	OriginalSeq    int    `json:"originalSeq"`
	ReplacementSeq int    `json:"replacementSeq"`
	CallID         string `json:"callId"`
	CharsBefore    int    `json:"charsBefore"`
	CharsAfter     int    `json:"charsAfter"`
}

// The events of compaction. Summarized and Pruned each come just before the message that replaces their shadow.
const (
	Started    session.Kind[Bracket] = "compaction/start"
	Summarized session.Kind[Summary] = "compaction/summary"
	Ended      session.Kind[Bracket] = "compaction/end"
	Pruned     session.Kind[Shadow]  = "compaction/prune"
)

// SourcePlugin is the plugin that a summary's message names as its source.
const SourcePlugin = "compact"

// Identity joins the events of one compaction.
type Identity struct {
	ID              string `json:"compactionId"`
	SourceCommandID string `json:"sourceCommandId,omitzero"`
}

// Bracket starts or ends a compaction. Turn is nil between turns.
type Bracket struct {
	Identity
	Turn  *int   `json:"turn"`
	Error string `json:"error,omitzero"`
}

// Summary records a summary and the model that was asked for it.
type Summary struct {
	Identity
	Summary []llm.Block `json:"summary"`
	Shadow
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Usage is in DeepSeek Harness's logs. Ours count each request on its own.
	Usage *llm.Usage `json:"usage,omitzero"`
}

// Shadow is the nodes that give way.
type Shadow struct {
	Range  Range `json:"shadowedRange"`
	Seqs   []int `json:"shadowedSeqs"`
	Tokens int   `json:"shadowedTokenCount"`
}

// Range gives the seqs of the first and last node of a stretch.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}
