package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/idle"
	"github.com/dsh/dsh/kernel"
)

// patience bounds the wait for background work after a turn.
const patience = time.Minute

// player runs tapes.
type player struct {
	c    *kernel.Context
	work *scratch

	mu      sync.Mutex
	root    agent.Agent
	due     []reply          // what is left of the root's turn
	tapes   map[string]*tape // by live session
	unbound []*tape          // of subagents that have not started yet
	calls   []*call
	running map[string]*call // by live session and call
	failure error
}

func (p *player) play(ctx context.Context, recorded recording) ([]*call, error) {
	main := newTape(recorded.History, 0)
	if len(main.turns) == 0 {
		return nil, errors.New("the session has no reply to play")
	}
	p.calls, p.running = slices.Clone(main.calls), map[string]*call{}
	for _, child := range recorded.children {
		t := newTape(child, child.Header().SeedLength)
		p.unbound, p.calls = append(p.unbound, t), append(p.calls, t.calls...)
	}
	if err := p.listen(); err != nil {
		return nil, err
	}
	options := agent.CreateOptions{Start: agent.Start{Options: agent.Options{Provider: provider, Model: provider}, Setup: p.confine}}
	options.Transient, options.Meta = true, session.Header{Cwd: p.work.copy, AgentPreset: recorded.Header().AgentPreset}
	handle, err := agent.Service.Get(p.c).Create(ctx, p.c, options)
	if err != nil {
		return nil, err
	}
	p.locked(func() { p.root, p.tapes[handle.Agent.ID()] = handle.Agent, main })
	for _, t := range main.turns {
		if err = p.playTurn(ctx, t); err != nil {
			break
		}
	}
	err = cmp.Or(err, handle.Dispose(context.WithoutCancel(ctx)))
	p.forgetChildren(context.WithoutCancel(ctx))
	return p.calls, cmp.Or(err, p.failure)
}

func (p *player) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *player) listen() error {
	agent.Request.On(p.c, func(context.Context, agent.Step, func(context.Context) (llm.CallConfig, error)) (llm.CallConfig, error) {
		return llm.CallConfig{Selection: llm.Selection{Provider: provider, Model: provider}}, nil
	}, kernel.Prepend)
	llm.Streaming.On(p.c, p.intercept)
	agent.PreStep.On(p.c, p.admit)
	tool.PreExecute.On(p.c, p.decide, kernel.Prepend)
	tool.Execute.On(p.c, p.execute, kernel.Prepend)
	subagent.Starting.On(p.c, keepInside)
	session.Appended.On(p.c, p.observe)
	agent.Failed.On(p.c, func(fault agent.Fault) {
		p.locked(func() { p.failure = cmp.Or(p.failure, fmt.Errorf("a turn failed: %w", fault.Error)) })
	})
	machine.ResolvePolicy.On(p.c, func(ctx context.Context, _ *tool.Call, next func(context.Context) (machine.Policy, error)) (machine.Policy, error) {
		policy, err := next(ctx)
		if policy.Spared = p.work.source; policy.Mode.Exceeds(machine.WorkspaceWrite) {
			policy.Mode = machine.WorkspaceWrite
		}
		return policy, err
	}, kernel.Prepend)
	_, err := llm.Service.Get(p.c).RegisterAdapter(p.c, []string{provider}, p)
	return err
}

func (p *player) confine(_ context.Context, own *kernel.Context) error {
	log := agent.Of(own).Session()
	_, err := machine.ModeSet.Append(log, machine.ModeChange{Mode: machine.WorkspaceWrite})
	_, other := human.PolicySet.Append(log, human.PolicyChange{Policy: human.Never})
	return cmp.Or(err, other)
}

func (p *player) playTurn(ctx context.Context, t *turn) error {
	prompt := llm.Notice(provider, "replay", "Go on.")
	if t.prompt != nil {
		prompt = llm.UserText(p.work.toCopy(llm.TextOf(t.prompt.Content)))
	}
	p.locked(func() { p.due = t.replies })
	if err := p.root.Followup(prompt); err != nil {
		return err
	}
	if err := p.root.WhenIdle(ctx); err != nil {
		return err
	}
	p.locked(func() { p.due = nil })
	brief, stop := context.WithTimeout(ctx, patience)
	defer stop()
	_ = idle.Await(brief, p.c, p.root, func() bool { return false }) // unfinished work shows as a difference
	return cmp.Or(p.root.WhenIdle(ctx), ctx.Err())
}

// admit ends a turn that has outlasted its recording, and finds a new subagent's tape by its task.
func (p *player) admit(ctx context.Context, step agent.Proposal, next func(context.Context) (agent.Admission, error)) (agent.Admission, error) {
	playable := false
	p.locked(func() {
		id := step.Agent.ID()
		if p.tapes[id] == nil {
			i := slices.IndexFunc(p.unbound, func(t *tape) bool { return p.beginsWith(t, step.Messages) })
			if i < 0 {
				return
			}
			p.tapes[id] = p.unbound[i]
			p.unbound = slices.Delete(p.unbound, i, i+1)
		}
		playable = step.Agent == p.root && len(p.due) > 0 || step.Agent != p.root && len(p.tapes[id].turns) > 0
	})
	if !playable {
		return agent.Admission{Kind: agent.Reject}, nil
	}
	return next(ctx)
}

func (p *player) beginsWith(t *tape, messages []*llm.Message) bool {
	return len(t.turns) > 0 && slices.ContainsFunc(messages, func(m *llm.Message) bool {
		first := t.turns[0].prompt
		return first == nil || neutral(p.work, llm.TextOf(m.Content)) == neutral(p.work, llm.TextOf(first.Content))
	})
}

// reuse returns the recorded result of a call that is not to be run again: one
// that never ended, or that reaches a person, a service or a server outside the sandbox.
func (p *player) reuse(c *tool.Call, outside bool) (shown *tool.Shown) {
	p.locked(func() {
		var recorded *call
		if c.Agent != nil && c.Parent == nil {
			recorded = p.running[c.Agent.ID()+" "+c.ID]
		}
		if outside || recorded != nil && recorded.then == nil {
			shown = &tool.Shown{IsError: true, Content: []llm.Block{llm.Text("Error: a replay does not run this call")}}
		}
		if shown != nil && recorded != nil {
			recorded.reused, shown = true, cmp.Or(recorded.then, shown)
		}
	})
	return shown
}

func (p *player) decide(ctx context.Context, c *tool.Call, next func(context.Context) (tool.Decision, error)) (tool.Decision, error) {
	if p.reuse(c, reachesOutside(c)) != nil {
		return tool.Decision{Kind: tool.Allow}, nil
	}
	return next(ctx)
}

func (p *player) execute(ctx context.Context, c *tool.Call, next func(context.Context) (tool.Result, error)) (tool.Result, error) {
	if shown := p.reuse(c, reachesOutside(c)); shown != nil {
		return tool.Result{Shown: *shown}, nil
	}
	refused := new(atomic.Bool)
	result, err := next(context.WithValue(ctx, refusal{}, refused))
	if refused.Load() {
		return tool.Result{Shown: *p.reuse(c, true)}, nil
	}
	return result, err
}

func reachesOutside(c *tool.Call) bool {
	return strings.HasPrefix(c.Name, "mcp__") || slices.Contains([]string{"ask_user_question", "exit_plan_mode", "web_search", "web_fetch"}, c.Name)
}

// refusal is the key of a call's flag that says it wanted an outside agent.
type refusal struct{}

// keepInside refuses an agent that our sandbox does not bind, and that would ask a real model.
func keepInside(ctx context.Context, provider *subagent.Provider) (bool, error) {
	if provider.Confined {
		return false, nil
	}
	if refused, ok := ctx.Value(refusal{}).(*atomic.Bool); ok {
		refused.Store(true)
	}
	return false, fmt.Errorf("a replay does not start the outside agent %q", provider.Name)
}

func (p *player) observe(added session.Appendix) {
	if id, shown, _ := resultOf(added.Event); shown != nil {
		p.locked(func() {
			if c := p.running[added.Session.ID()+" "+id]; c != nil && c.now == nil {
				c.now = shown
			}
		})
	}
}

// forgetChildren takes the replay's subagents out of the store.
func (p *player) forgetChildren(ctx context.Context) {
	store, ok := session.Persistence.Lookup(p.c)
	if !ok {
		return
	}
	listed, _ := store.List(ctx) // what is left behind does no harm
	for _, one := range listed {
		if one.Cwd == p.work.copy {
			_ = store.Remove(ctx, one.ID)
		}
	}
}
