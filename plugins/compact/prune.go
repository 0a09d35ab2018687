package compact

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/tokens"
	"github.com/dsh/dsh/kernel"
)

const pruneMark = "\n[… pruned to save room …]\n"

// PrunerConfig is the config of the row tool-result-pruner. It counts characters, not bytes.
type PrunerConfig struct {
	ThresholdChars int `json:"thresholdChars"`
	HeadChars      int `json:"headChars"`
	TailChars      int `json:"tailChars"`
}

// PresetKeys implements [preset.Adjustable].
func (PrunerConfig) PresetKeys() []string {
	return []string{"thresholdChars", "headChars", "tailChars"}
}

// Validate makes sure that a pruned result is not pruned again.
func (p *PrunerConfig) Validate() error {
	if mark := utf8.RuneCountInString(pruneMark); p.HeadChars < 0 || p.TailChars < 0 || p.HeadChars+p.TailChars+mark > p.ThresholdChars {
		return fmt.Errorf("headChars and tailChars cannot be negative, and with %d for the mark between them must fit in thresholdChars", mark)
	}
	return nil
}

// Pruner is the row tool-result-pruner.
var Pruner = kernel.Define(kernel.Spec[PrunerConfig]{
	Name:     "@deepseek-ai/dsh-compaction-tool-result-pruner",
	Defaults: PrunerConfig{ThresholdChars: 8192, HeadChars: 4096, TailChars: 1024},
	Setup: func(c *kernel.Context, config PrunerConfig) error {
		return compaction.PrunerService.Provide(c, pruner(config))
	},
})

type pruner PrunerConfig

func (p pruner) MeasureContent(blocks []llm.Block) (chars int) {
	for i := range blocks {
		if blocks[i].Type == llm.TextBlock {
			chars += utf8.RuneCountInString(blocks[i].Text)
		}
	}
	return chars
}

func (p pruner) PruneContent(blocks []llm.Block) (kept []llm.Block) {
	total := p.MeasureContent(blocks)
	if total <= p.ThresholdChars {
		return nil
	}
	before := 0
	for _, block := range blocks {
		if block.Type == llm.TextBlock {
			text := []rune(block.Text)
			head, tail := p.HeadChars-before, total-p.TailChars-before
			within := func(at int) int { return min(max(at, 0), len(text)) }
			if block.Text = string(text[:within(head)]); head >= 0 && head < len(text) {
				block.Text += pruneMark
			}
			block.Text += string(text[within(tail):])
			if before += len(text); block.Text == "" {
				continue
			}
		}
		kept = append(kept, block)
	}
	return kept
}

func (p pruner) PruneSession(s *session.Session, spare int) (done compaction.PruneResult, err error) {
	if openTurn(s) == nil {
		return done, errors.New("tool results can be pruned only within a turn")
	}
	p = pruner(preset.ConfigFor(s, PrunerConfig(p)))
	nodes := s.Nodes()
	for _, node := range nodes[:len(nodes)-min(max(spare, 0), len(nodes))] {
		if node.Type != string(session.ToolResult) || node.Message == nil || len(node.Message.Content) != 1 {
			continue
		}
		long := node.Message.Content[0].Content
		short := p.PruneContent(long)
		if short == nil {
			continue
		}
		replacement, err := replaceResult(s, node, short)
		if err != nil {
			return done, err
		}
		entry := compaction.PrunedEntry{
			OriginalSeq: node.Seq, ReplacementSeq: replacement.Seq, CallID: node.Message.Source.CallID,
			CharsBefore: p.MeasureContent(long), CharsAfter: p.MeasureContent(short),
		}
		done.Pruned, done.CharsRemoved = append(done.Pruned, entry), done.CharsRemoved+entry.CharsBefore-entry.CharsAfter
	}
	return done, nil
}

func replaceResult(s *session.Session, node session.Node, content []llm.Block) (*session.Event, error) {
	result, ok := session.ToolResult.Of(node.Event)
	if !ok {
		return nil, fmt.Errorf("event %d is not a readable tool result", node.Seq)
	}
	result.Message.Content[0].Content = content
	shadow := shadowOf([]session.Node{node})
	defer s.Hush()() // no listener may log between the two
	if _, err := compaction.Pruned.Append(s, shadow); err != nil {
		return nil, err
	}
	return session.ToolResult.Place(s, result, replacing(shadow))
}

func shadowOf(nodes []session.Node) compaction.Shadow {
	shadow := compaction.Shadow{Range: compaction.Range{Start: nodes[0].Seq, End: nodes[len(nodes)-1].Seq}}
	for _, node := range nodes {
		shadow.Seqs, shadow.Tokens = append(shadow.Seqs, node.Seq), shadow.Tokens+tokens.Message(node.Message)
	}
	return shadow
}

func replacing(shadow compaction.Shadow, alsoCited ...int) session.Placement {
	return session.Placement{
		Sources: append(alsoCited, shadow.Seqs...),
		Op:      &session.SurfaceOp{Replace: true, Start: shadow.Range.Start, End: shadow.Range.End},
	}
}

// openTurn is the number of the turn under way, or nil.
func openTurn(s *session.Session) *int {
	start, end := s.Latest(string(session.TurnStart)), s.Latest(string(session.TurnEnd))
	if turn, ok := session.TurnStart.Of(start); ok && (end == nil || end.Seq < start.Seq) {
		return &turn.Turn
	}
	return nil
}
