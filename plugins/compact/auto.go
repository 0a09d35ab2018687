package compact

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/kernel"
)

func (e *engine) beforeStep(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
	if step.Agent.Session().Latest(string(session.UserMessage)) == nil {
		return next(ctx)
	}
	incoming := 0
	for _, message := range step.Messages {
		incoming += e.meter.EstimateMessage(message)
	}
	if _, err := e.relieve(ctx, e.job(ctx, step.Agent, step.Step.Step == 1), incoming); err != nil && ctx.Err() == nil {
		e.c.Log().Warn("the conversation could not be summarized, and goes on as it is", "error", err)
	}
	return next(ctx)
}

// relieve compacts a history that, with the incoming tokens, has reached its limit.
func (e *engine) relieve(ctx context.Context, j job, incoming int) (*compaction.Result, error) {
	limit, own := j.rules.limit(j.window, j.reply), j.state
	size := j.size() + incoming
	if j.window == 0 || size < limit {
		return nil, nil
	}
	own.mu.Lock()
	quiet := size < own.quietBelow && j.s.Rewrites() == own.quietRewrites
	own.mu.Unlock()
	if quiet {
		return nil, nil
	}
	var result *compaction.Result
	// Getting just below the limit would cost the provider's cache again a step later.
	enough, err := j.prune(limit*3/4 - incoming)
	if err == nil && !enough {
		result, err = j.shrink(ctx, limit-incoming)
	}
	if size = j.size() + incoming; (size >= limit || err != nil) && ctx.Err() == nil {
		own.mu.Lock()
		own.quietBelow, own.quietRewrites = size+j.window/20, j.s.Rewrites()
		own.mu.Unlock()
	}
	return result, err
}

func (e *engine) afterRefusal(ctx context.Context, failed agent.FailedRequest, next kernel.Next[*agent.Recovery]) (*agent.Recovery, error) {
	if failed.Failure.Code != llm.CodeContextExceeded {
		return next(ctx)
	}
	s := failed.Agent.Session()
	news := noteWindow(s, failed.Failure)
	j := e.job(ctx, failed.Agent, false)
	if j.rules.overflowRetries == 0 {
		return next(ctx)
	}
	replyTooLong := news && j.reply > replyRoom(j.window)
	if replyTooLong {
		j.reply = replyRoom(j.window)
	}
	if e.rescueStep(ctx, j, session.Step{Turn: failed.Turn, Step: failed.Step.Step}) || replyTooLong {
		return &agent.Recovery{Kind: agent.Retry}, nil
	}
	return next(ctx)
}

// rescueStep reports whether the history has shrunk. Pruning and a summary that
// sheds a third cannot go on for ever, so only a weaker summary uses up a retry.
func (e *engine) rescueStep(ctx context.Context, j job, at session.Step) bool {
	own, rewrites, size := j.state, j.s.Rewrites(), j.size()
	own.mu.Lock()
	if at != own.refused {
		own.refused, own.retries = at, 0
	}
	maySummarize := own.retries < j.rules.overflowRetries
	own.mu.Unlock()
	result, err := e.rescue(ctx, j, maySummarize)
	if err != nil && ctx.Err() == nil {
		e.c.Log().Warn("the conversation is too long for the model and could not be compacted", "error", err)
	}
	if result != nil && j.size() > size*2/3 {
		own.mu.Lock()
		own.retries++
		own.mu.Unlock()
	}
	return j.s.Rewrites() != rewrites
}

// rescue shrinks a history that the provider has refused. The estimate may be
// what is wrong, so it sheds a good part whatever the window is said to be.
func (e *engine) rescue(ctx context.Context, j job, maySummarize bool) (*compaction.Result, error) {
	size := j.size()
	goal := size * 2 / 3
	if j.window > 0 {
		goal = min(goal, j.rules.limit(j.window, j.reply)*3/4)
	}
	j.urgent, j.ceiling = true, size
	enough, err := j.prune(goal)
	if enough || err != nil || !maySummarize {
		return nil, err
	}
	return j.shrink(ctx, goal)
}

// replyRoom is the output limit under a window that turned out smaller than the configured limit suits.
func replyRoom(window int) int { return window / 4 }

// fitReply lowers an output limit that leaves the history no room in the provider's real window.
func (e *engine) fitReply(ctx context.Context, step agent.Step, next kernel.Next[llm.CallConfig]) (llm.CallConfig, error) {
	call, err := next(ctx)
	found, ok := usage.WindowFound.Latest(step.Agent.Session())
	if err != nil || !ok || found.For.Provider != call.Provider || found.For.Model != call.Model {
		return call, err
	}
	prepared, err := e.models.PrepareCall(ctx, call)
	if err != nil {
		return call, err
	}
	if windowOf(llm.Model{Context: prepared.Context}) == found.For.ContextWindow && prepared.Config.MaxTokens > replyRoom(found.Window) {
		call.MaxTokens = replyRoom(found.Window)
	}
	return call, nil
}

// noteWindow logs the window that a refusal names, and reports whether that is news.
func noteWindow(s *session.Session, refusal *llm.Failure) bool {
	requested, _ := session.RequestContext.Latest(s)
	found := usage.FoundWindow{For: requested, Window: namedWindow(refusal.Message)}
	if known, _ := usage.WindowFound.Latest(s); found.Window == 0 || found == known {
		return false
	}
	if requested.ContextWindow > 0 && found.Window > requested.ContextWindow {
		return false // the user wants less than the provider offers
	}
	_, err := usage.WindowFound.Append(s, found)
	return err == nil
}

var windowPattern = sync.OnceValue(func() *regexp.Regexp {
	const number, limit = `(\d[\d,]{3,})`, `context (?:length|window|size|limit)|prompt length|tokens allowed|token limit|limit`
	return regexp.MustCompile(`(?i)> ` + number + `|(?:` + limit + `)(?: is| of| only|[ :(])+` + number)
})

// namedWindow reads the window from a provider's refusal, or gives zero.
func namedWindow(message string) (window int) {
	for _, match := range windowPattern().FindAllStringSubmatch(message, -1) {
		n, err := strconv.Atoi(strings.ReplaceAll(match[1]+match[2], ",", ""))
		if err == nil && n >= smallestWindow && (window == 0 || match[1] != "") {
			window = n // in "a + b > c", c is the window whatever words come before a
		}
	}
	return window
}
