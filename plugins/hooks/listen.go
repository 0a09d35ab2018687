package hooks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// runner ties one row's hooks to the agent's events.
type runner struct {
	c        *kernel.Context
	limits   Limits
	hooksOf  func(agent.Agent) []*hook
	states   session.Local[state]
	reported sync.Map

	steps, starts, calls, results, stops sync.Once
}

// state is what hooks have left for an agent's next step.
type state struct {
	// opening gives the verdict of the hooks that began with the session, once.
	opening    atomic.Pointer[chan verdict]
	halt       atomic.Pointer[string]
	stopBlocks atomic.Int32
}

// report tells the user of each fault once.
func (r *runner) report(err error) {
	if err == nil {
		return
	}
	if _, again := r.reported.LoadOrStore(err.Error(), true); !again {
		r.c.Log().Warn(err.Error())
	}
}

func (r *runner) listenFor(hooks []*hook) {
	for _, h := range hooks {
		r.steps.Do(func() { agent.PreStep.On(r.c, r.beforeStep) })
		switch h.event {
		case sessionStart, subagentStart:
			r.starts.Do(func() { agent.SessionStart.On(r.c, r.started) })
		case preToolUse:
			r.listenForCalls()
		case postToolUse, postToolFailure:
			r.results.Do(func() { tool.PostExecute.On(r.c, r.afterTool) })
		case stop, subagentStop:
			r.stops.Do(func() { agent.TurnStopping.On(r.c, r.stopping) })
		}
	}
}

func (r *runner) listenForCalls() { r.calls.Do(func() { tool.PreExecute.On(r.c, r.beforeTool) }) }

// subagentType is what Claude Code calls a subagent with no special role.
const subagentType = "general-purpose"

func (r *runner) started(start agent.Started) {
	at := occasion{event: sessionStart, agent: start.Agent, subject: start.Source, fields: fields{"source": start.Source}}
	if agent.Parent(start.Agent) != nil {
		at = occasion{event: subagentStart, agent: start.Agent, subject: subagentType}
	}
	opening := make(chan verdict, 1)
	r.states.Of(start.Agent.Session()).opening.Store(&opening)
	r.c.Go(func(ctx context.Context) {
		defer close(opening)
		opening <- r.fire(ctx, at)
	})
}

func (r *runner) beforeStep(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
	s := r.states.Of(step.Agent.Session())
	var added []*llm.Message
	if opening := s.opening.Load(); opening != nil {
		select {
		case v := <-*opening:
			added = v.messages()
			s.opening.Store(nil)
		case <-ctx.Done():
			return agent.Admission{}, context.Cause(ctx)
		}
	} else if step.Step.Step == 1 {
		s.halt.Store(nil) // it was meant for the turn before
		s.stopBlocks.Store(0)
	}
	if prompt := typed(step.Messages); prompt != "" && agent.Parent(step.Agent) == nil {
		v := r.fire(ctx, occasion{event: userPromptSubmit, agent: step.Agent, fields: fields{"prompt": prompt}})
		if v.decision == tool.Deny || v.halt != "" {
			r.c.Log().Warn("a hook refused the prompt: " + cmp.Or(v.halt, v.reason))
			for _, opening := range added {
				r.report(step.Agent.Inject(opening))
			}
			return agent.Admission{Kind: agent.Reject}, nil
		}
		added = append(added, v.messages()...)
	}
	if halt := s.halt.Swap(nil); halt != nil {
		return agent.Admission{}, llm.Fail("HOOK_STOPPED", "stopped by a hook: %s", *halt)
	}
	admission, err := next(ctx)
	admission.Messages = append(admission.Messages, added...)
	return admission, err
}

// typed is the text that the user wrote among the messages.
func typed(messages []*llm.Message) string {
	var texts []string
	for _, m := range messages {
		if m.Source.Kind == llm.FromUser {
			texts = append(texts, llm.TextOf(m.Content))
		}
	}
	return strings.Join(texts, "\n")
}

func (r *runner) beforeTool(ctx context.Context, call *tool.Call, next kernel.Next[tool.Decision]) (tool.Decision, error) {
	if call.Agent != nil {
		if halt := r.states.Of(call.Agent.Session()).halt.Load(); halt != nil {
			return tool.Decision{Kind: tool.Deny, Reason: "stopped by a hook: " + *halt}, nil
		}
	}
	v := r.fire(ctx, occasion{event: preToolUse, agent: call.Agent, call: call})
	for _, message := range v.messages() {
		if call.Agent != nil {
			r.report(call.Agent.Inject(message))
		}
	}
	if v.decision == tool.Deny || v.halt != "" {
		return tool.Decision{Kind: tool.Deny, Reason: "blocked by a hook: " + cmp.Or(v.reason, v.halt)}, nil
	}
	// A hook's allow is no reason to skip the other policies.
	decision, err := next(ctx)
	if err == nil && decision.Kind == tool.Allow && v.decision == tool.Ask {
		decision = tool.Decision{Kind: tool.Ask, Reason: v.reason}
	}
	return decision, cmp.Or(err, context.Cause(ctx))
}

func (r *runner) afterTool(ctx context.Context, outcome tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
	at := occasion{event: postToolUse, agent: outcome.Call.Agent, call: outcome.Call, result: &outcome.Result}
	if outcome.Result.IsError {
		at.event = postToolFailure
	}
	v := r.fire(ctx, at)
	review, err := next(ctx)
	review.AdditionalContexts = append(review.AdditionalContexts, v.messages()...)
	if v.decision == tool.Deny && review.Kind != tool.Block {
		feedback := llm.Text("The tool ran, and then a hook objected: " + v.reason)
		review = tool.Review{Kind: tool.Block, Feedback: []llm.Block{feedback}, AdditionalContexts: review.AdditionalContexts}
	}
	return review, err
}

func (r *runner) stopping(ctx context.Context, turn agent.Turn) (bool, error) {
	blocks := &r.states.Of(turn.Agent.Session()).stopBlocks
	at := occasion{event: stop, agent: turn.Agent, fields: fields{"stop_hook_active": blocks.Load() > 0, "last_assistant_message": lastWords(turn.Agent)}}
	if agent.Parent(turn.Agent) != nil {
		at.event, at.subject = subagentStop, subagentType
	}
	switch v := r.fire(ctx, at); {
	case v.halt != "":
		r.c.Log().Warn("stopped by a hook: " + v.halt)
	case v.decision != tool.Deny:
	case int(blocks.Add(1)) > r.limits.MaxStopBlocks:
		r.report(errors.New("the turn ends although a " + at.event + " hook objects, as maxStopBlocks is reached: " + v.reason))
	default:
		return false, turn.Agent.Steer(notice(at.event, "A hook does not let you stop yet: "+v.reason))
	}
	return false, nil
}

func lastWords(a agent.Agent) string {
	for _, m := range slices.Backward(a.Session().DeriveMessages()) {
		if m.Role == llm.Assistant {
			return llm.TextOf(m.Content)
		}
	}
	return ""
}

func notice(event, text string) *llm.Message { return llm.Notice("hooks", event+" hook", text) }
