package agents

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/stack"
)

// activity is a run of turns or one piece of maintenance. An agent has one at a time.
type activity struct {
	maintenance bool
	ctx         context.Context
	cancel      context.CancelCauseFunc
	done        chan struct{}
}

// cancellation is the cause of a cancelled activity.
type cancellation struct {
	session.Cause
	agent.CancelOptions
}

func (c cancellation) Error() string {
	if c.Reason != "" {
		return "cancelled by " + c.Kind + ": " + c.Reason
	}
	return "cancelled (" + c.Kind + ")"
}

func (c cancellation) Is(target error) bool {
	return target == context.Canceled || target == agent.ErrInboxKept && c.KeepInbox
}

// renew gives the next turn a context that no earlier cancel has touched.
func (work *activity) renew(parent context.Context) {
	if work.cancel != nil {
		work.cancel(nil)
	}
	work.ctx, work.cancel = context.WithCancelCause(parent)
}

func (a *liveAgent) begin(parent context.Context, maintenance bool) *activity {
	a.activity = &activity{maintenance: maintenance, done: make(chan struct{})}
	a.activity.renew(parent)
	return a.activity
}

func (a *liveAgent) end(work *activity) {
	a.mu.Lock()
	defer a.mu.Unlock()
	work.cancel(nil)
	a.activity = nil
	a.driveIfDue()
	close(work.done)
}

// driveIfDue and wantsTurn are called with the lock held.
func (a *liveAgent) driveIfDue() {
	if a.activity == nil && a.wantsTurn() {
		a.status = agent.Running
		go a.drive(a.begin(a.c.Lifetime(), false))
	}
}

func (a *liveAgent) wantsTurn() bool {
	return a.due && a.announced && !a.stopped && a.c.Lifetime().Err() == nil && a.inbox.HasPending()
}

// drive alone announces statuses, so they are heard in order.
func (a *liveAgent) drive(work *activity) {
	stack.Reserve()
	defer a.end(work)
	agent.StatusChanged.Emit(a.c, agent.StatusChange{Subject: a.subject(), Status: agent.Running})
	for ctx := a.nextTurn(work); ctx != nil; ctx = a.nextTurn(work) {
		a.runTurn(ctx)
	}
	agent.StatusChanged.Emit(a.c, agent.StatusChange{Subject: a.subject(), Status: agent.Idle})
}

// nextTurn returns the context of a turn that is due, or nil as the agent goes idle.
func (a *liveAgent) nextTurn(work *activity) context.Context {
	a.mu.Lock()
	defer a.mu.Unlock()
	wanted := a.wantsTurn()
	a.due = false
	if !wanted {
		a.status = agent.Idle
		return nil
	}
	work.renew(a.c.Lifetime())
	return work.ctx
}

// claimed makes the next queued turn due. Only a turn that has taken its own
// message does so, or a failing one would be tried forever.
func (a *liveAgent) claimed(target agent.Target) {
	a.mu.Lock()
	defer a.mu.Unlock()
	cancelled := a.activity == nil || a.activity.ctx.Err() != nil
	if !cancelled {
		a.due = (a.due || target == agent.NextTurn) && a.inbox.HasPending()
	}
}

func (a *liveAgent) runTurn(ctx context.Context) {
	number, err := a.session.BeginTurn()
	if err != nil {
		_ = a.fail(number, err) // the log cannot take it
		return
	}
	ending, err := a.runLoop(ctx, agent.Turn{Subject: a.subject(), Turn: number})
	switch {
	case ctx.Err() != nil:
		cause, ok := errors.AsType[cancellation](context.Cause(ctx))
		if !ok {
			cause.Kind = "disposed"
		}
		ending = session.Ending{Kind: session.Aborted, Cause: &cause.Cause}
	case err != nil:
		ending = session.Ending{Kind: session.Errored, Error: a.fail(number, err)}
	case ending.Kind == "":
		ending.Kind = session.Completed
	}
	if err := a.session.EndTurn(ending); err != nil && ending.Kind != session.Errored {
		_ = a.fail(number, err) // the log cannot take it
	}
}

func (a *liveAgent) runLoop(ctx context.Context, turn agent.Turn) (ending session.Ending, err error) {
	a.c.Kernel().Pause(ctx)
	loop, ok := agent.LoopService.Lookup(a.c)
	if !ok {
		return ending, llm.Fail("NO_LOOP", "no plugin provides the service agentLoop")
	}
	err = a.registry.c.Call(func() error {
		ending, err = loop.RunTurn(ctx, turn)
		return err
	})
	return ending, err
}

func (a *liveAgent) fail(turn int, err error) *llm.Failure {
	at := agent.Step{Subject: a.subject(), Turn: turn}
	if last, ok := session.StepStart.Latest(a.session); ok && last.Turn == turn {
		at.Step = last.Step
	}
	failure := llm.FailureOf(err)
	agent.Failed.Emit(a.c, agent.Fault{Step: at, Error: failure})
	return failure
}

func (a *liveAgent) WhenIdle(ctx context.Context) error {
	for {
		a.mu.Lock()
		work := a.activity
		a.mu.Unlock()
		if work == nil {
			return nil
		}
		if err := work.wait(ctx); err != nil {
			return err
		}
	}
}

func (work *activity) wait(ctx context.Context) error {
	select {
	case <-work.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (a *liveAgent) RunMaintenance(ctx context.Context, job func(context.Context) error) error {
	for {
		a.mu.Lock()
		work := a.activity
		switch {
		case a.stopped || a.status == agent.Running || work != nil && work.maintenance:
			a.mu.Unlock()
			return llm.Fail("AGENT_BUSY", "the agent is not idle")
		case work == nil:
			work = a.begin(ctx, true)
			a.mu.Unlock()
			defer a.end(work)
			return job(work.ctx)
		}
		a.mu.Unlock()
		// Listeners are still being told that the agent is idle.
		if err := work.wait(ctx); err != nil {
			return err
		}
	}
}
