package sandbox

import (
	"context"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/kernel"
)

// lookLife is how long a look may wait for its command: about as long as a
// command takes to start, during which the disk can change as well.
const lookLife = 2 * time.Millisecond

// A look is what confines one command, from the disk as it was just before.
type look struct {
	places *places
	policy machine.Policy
	layout layout
	env    map[string]string
	box    *confine.Box
	guards confine.Guards
	ended  time.Time
}

func (s *confiner) look(p *places, policy machine.Policy) *look {
	s.reviewAgain()
	l, env := p.prepare(policy)
	return &look{p, policy, l, env, p.box(policy, l), p.guards(l, p.findSecrets()), time.Now()}
}

// lookAhead uses the time in which a call that may start a command is synced to the log.
func (s *confiner) lookAhead(ctx context.Context, call *tool.Call, next kernel.Next[tool.Result]) (tool.Result, error) {
	if sandbox, ok := machine.Sandbox.Lookup(s.c); ok && s.mayStartCommand(call) {
		if policy := sandbox.Standing(call.Agent); policy.Mode != machine.FullAccess {
			l := s.look(s.places(), policy)
			if !s.whole.Load() { // the first command: its helper starts while undo takes its copy
				s.c.Go(func(context.Context) { _, _ = s.runner.Gaps(l.box) })
			}
			s.ahead.Store(l)
			defer s.ahead.CompareAndSwap(l, nil)
		}
	}
	return next(ctx)
}

func (s *confiner) mayStartCommand(call *tool.Call) bool {
	tools, ok := tool.Service.Lookup(s.c)
	if !ok {
		return false
	}
	definition := tools.Get(call.Name, call.Agent)
	return definition != nil && definition.Effects == tool.SandboxedEffects && !definition.FilesOnly
}

// lookNow gives the look that was taken ahead, once, if it still stands for the present.
func (s *confiner) lookNow(policy machine.Policy) *look {
	p := s.places()
	if l := s.ahead.Swap(nil); l != nil && l.places == p && l.policy == policy && time.Since(l.ended) < lookLife {
		return l
	}
	return s.look(p, policy)
}
