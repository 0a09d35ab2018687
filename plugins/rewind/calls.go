package rewind

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/kernel"
)

// activity is a call under way that may change something. Its follower's lock guards it.
type activity struct {
	call *tool.Call
	// begun is false for a tool that announces its changes, until the first.
	begun bool
	waits int
}

func (a *activity) atWork() bool { return a.begun && a.waits == 0 }

func (u *service) aroundCall(ctx context.Context, call *tool.Call, next kernel.Next[tool.Result]) (tool.Result, error) {
	tools, ok := tool.Service.Lookup(u.c)
	if !ok || call.Agent == nil {
		return next(ctx)
	}
	definition := tools.Get(call.Name, call.Agent)
	if definition == nil || definition.Effects == tool.NoEffects {
		return next(ctx)
	}
	s := agent.Eldest(call.Agent).Session()
	f, a := u.followers.Of(s), &activity{call: call, begun: !definition.FilesOnly}
	u.enter(ctx, s, f, a, func() bool { return !definition.FilesOnly && !u.confinedToReading(call, definition) })
	defer u.leave(f, a)
	return next(undo.WithWait(ctx, func() func() {
		f.wait(a, 1)
		return sync.OnceFunc(func() { f.wait(a, -1) })
	}))
}

func aroundApproval(ctx context.Context, _ human.ApprovalRequest, next kernel.Next[human.Outcome]) (human.Outcome, error) {
	defer undo.Wait(ctx)()
	return next(ctx)
}

func (u *service) confinedToReading(call *tool.Call, definition *tool.Definition) bool {
	sandbox, ok := machine.Sandbox.Lookup(u.c)
	return ok && definition.Effects == tool.SandboxedEffects && sandbox.Standing(call.Agent).Mode == machine.ReadOnly &&
		!bytes.Contains(call.Arguments, []byte("sandbox_permissions"))
}

func (u *service) enter(ctx context.Context, s *session.Session, f *follower, a *activity, needsBaseline func() bool) {
	defer s.Hush()()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, a)
	if f.record != nil && f.turn != s.Latest(string(session.TurnStart)) {
		u.close(f)
	}
	if !f.watched && needsBaseline() && u.open(ctx, s, f) {
		u.watch(ctx, s, f)
	}
	f.pace()
}

func (u *service) leave(f *follower, a *activity) {
	f.mu.Lock()
	defer f.mu.Unlock()
	u.release(f, func(other *activity) bool { return other == a })
}

// release stops following some calls. It needs the follower's lock.
func (u *service) release(f *follower, chosen func(*activity) bool) {
	f.calls = slices.DeleteFunc(f.calls, chosen)
	if f.pace(); f.ending && len(f.calls) == 0 {
		u.close(f)
	}
}

func (f *follower) wait(a *activity, change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a.waits += change
	f.pace()
}

// pace tells the record whether the agent is at work. It needs the lock.
func (f *follower) pace() {
	if f.record == nil {
		return
	}
	working := slices.ContainsFunc(f.calls, (*activity).atWork)
	switch f.record.Working(working); {
	case working:
	case f.pause == nil:
		f.pause = time.AfterFunc(f.record.Patience(), f.rested)
	default:
		f.pause.Reset(f.record.Patience())
	}
}

func (f *follower) rested() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.record != nil {
		f.record.Rested()
	}
}
