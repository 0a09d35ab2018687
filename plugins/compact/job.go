package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/tokens"
)

const (
	// smallestWindow is the least in which a summary can be asked for.
	smallestWindow = 1000
	// assumedWindow stands in where neither the config nor the provider names one.
	assumedWindow = 32_000
)

// job is one effort to shrink a session's history.
type job struct {
	*engine
	agent agent.Agent
	s     *session.Session
	state *state
	rules rules
	model llm.Selection
	// window is zero if unknown, and reply is the model's output limit.
	window, reply int
	// ceiling, if set, is a size that the provider has refused.
	ceiling int
	// urgent accepts an excerpt if no summary can be had; asked accepts a summary that saves nothing.
	urgent, asked    bool
	commandID, focus string
}

func (j *job) size() int { return j.meter.Context(j.s).Tokens }

// room is the best knowledge of how much the model takes.
func (j *job) room() int {
	window := cmp.Or(j.window, j.ceiling, assumedWindow)
	return min(window, cmp.Or(j.ceiling, window))
}

// summaryRoom is the most that a summary may take. With the quoted requests and
// the newest messages it stays below two thirds of a size that was refused.
func (j *job) summaryRoom() int { return max(j.room(), smallestWindow) / 6 }

// cuts lists the positions at which no call waits for its result, len(nodes) included.
func cuts(nodes []session.Node) []int {
	allowed, open := []int{0}, 0
	for i, node := range nodes {
		if node.Message != nil {
			for _, block := range node.Message.Content {
				switch block.Type {
				case llm.ToolCallBlock:
					open++
				case llm.ToolResultBlock:
					open = max(open-1, 0)
				}
			}
		}
		if open == 0 {
			allowed = append(allowed, i+1)
		}
	}
	return allowed
}

// split divides the surface into the old nodes and a count of the newest, which
// stay. The last exchange stays even if it is more than is retained, unless it
// would take up half of the goal.
func (j *job) split(goal int) (old []session.Node, newest int) {
	nodes, sizes := j.s.Nodes(), j.meter.Measure(j.s).Nodes
	nodes = nodes[:min(len(nodes), len(sizes))]
	allowed := cuts(nodes)
	cut, from, kept := allowed[len(allowed)-1], len(nodes), 0
	for _, at := range slices.Backward(allowed) {
		for ; from > at; from-- {
			kept += sizes[from-1].Tokens
		}
		if kept > goal/2 || kept > j.rules.retained(j.room()) && cut < len(nodes) {
			break
		}
		cut = at
	}
	return nodes[:cut], len(nodes) - cut
}

// prune shortens the old tool results, and reports whether that met the goal.
func (j *job) prune(goal int) (bool, error) {
	pruner, ok := compaction.PrunerService.Lookup(j.c)
	if !ok {
		return false, nil
	}
	_, newest := j.split(goal)
	_, err := pruner.PruneSession(j.s, newest)
	return j.size() <= goal, err
}

// shrink summarizes the old nodes until the goal is met or nothing more can be gained.
func (j *job) shrink(ctx context.Context, goal int) (last *compaction.Result, err error) {
	for range 1 + j.rules.retries {
		old, _ := j.split(goal)
		if len(old) == 0 || len(old) == 1 && isCheckpoint(old[0].Message) && j.size() < j.room() {
			break
		}
		result, err := j.replace(ctx, old)
		if err != nil {
			if last != nil && ctx.Err() == nil {
				return last, nil // the first pass has helped, and the log says why this one did not
			}
			return last, err
		}
		// The requests for the summary may have shown the window to be smaller.
		if last, goal = result, min(goal, j.rules.limit(j.room(), 0)); j.size() < goal {
			break
		}
	}
	return last, nil
}

// replace puts a summary in place of nodes, between a start and an end event.
func (j *job) replace(ctx context.Context, nodes []session.Node) (*compaction.Result, error) {
	if !j.state.compacting.TryLock() {
		return nil, errors.New("the session is being compacted already")
	}
	defer j.state.compacting.Unlock()
	bracket := compaction.Bracket{Identity: compaction.Identity{ID: uuid.NewString(), SourceCommandID: j.commandID}, Turn: openTurn(j.s)}
	start, err := compaction.Started.Append(j.s, bracket)
	if err != nil {
		return nil, err
	}
	result := &compaction.Result{Identity: bracket.Identity, StartSeq: start.Seq, Shadow: shadowOf(nodes)}
	if err = j.fill(ctx, nodes, result); err != nil {
		bracket.Error = err.Error()
	}
	end, unlogged := compaction.Ended.Append(j.s, bracket)
	if err = cmp.Or(err, unlogged); err != nil {
		return nil, err
	}
	result.EndSeq = end.Seq
	return result, nil
}

// draft has the nodes, whose transcript is record, summarized by a plugin or else by the model.
func (j *job) draft(ctx context.Context, nodes []session.Node, record string) (compaction.Draft, error) {
	stretch := compaction.Stretch{Subject: agent.Subject{Agent: j.agent}}
	if last := j.s.RequestHeader(); last != nil {
		stretch.System, stretch.Tools = last.System, last.Tools
	}
	for _, node := range nodes {
		if node.Message != nil {
			stretch.Messages = append(stretch.Messages, node.Message)
		}
	}
	return compaction.Summarizing.Run(ctx, j.c, stretch, func(ctx context.Context) (compaction.Draft, error) {
		writer := j.summarizer(ctx)
		text, err := writer.summarize(ctx, record)
		if writer.refused && j.rules.provider == "" {
			j.ceiling = writer.window
		}
		return compaction.Draft{Summary: []llm.Block{llm.Text(text)}, Provider: writer.model.Provider, Model: writer.model.Model}, err
	})
}

func (j *job) fill(ctx context.Context, nodes []session.Node, result *compaction.Result) error {
	rewrites, record := j.s.Rewrites(), transcript(nodes)
	draft, err := j.draft(ctx, nodes, record)
	text := strings.TrimSpace(llm.TextOf(draft.Summary))
	if err == nil && text == "" {
		err = errors.New("a plugin gave a summary with no text")
	}
	if err != nil && j.urgent && ctx.Err() == nil {
		j.c.Log().Warn("no summary could be had, so the model gets an excerpt of the earlier conversation", "error", err)
		text, err = "No summary could be made. This is an excerpt:\n\n"+tokens.Clip(record, min(j.rules.maxTokens, j.room()/8, result.Tokens/4)), nil
	}
	if err != nil {
		return err
	}
	text = tokens.Clip(text, j.summaryRoom())
	message := checkpoint(result.Identity, text, quote(requestsIn(j.s.Log(), nodes), min(max(j.room(), smallestWindow)/8, mostQuoted)))
	if size := tokens.Message(message); size >= result.Tokens && !j.asked {
		return fmt.Errorf("the summary, of about %d tokens, is no shorter than the %d that it would replace", size, result.Tokens)
	}
	if j.s.Rewrites() != rewrites {
		return errors.New("the history was changed while its summary was being written")
	}
	defer j.s.Hush()() // no listener may log between the two
	result.Summary = []llm.Block{llm.Text(text)}
	logged, err := compaction.Summarized.Append(j.s, compaction.Summary{
		Identity: result.Identity, Summary: result.Summary, Shadow: result.Shadow,
		Provider: cmp.Or(draft.Provider, j.model.Provider), Model: cmp.Or(draft.Model, j.model.Model),
	})
	if err != nil {
		return err
	}
	result.SummarySeq = logged.Seq
	_, err = session.UserMessage.Place(j.s, message, replacing(result.Shadow, result.StartSeq, logged.Seq))
	return err
}
