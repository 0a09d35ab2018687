package script

import (
	"context"
	"slices"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// greetings lets a plugin equip the live agents again after a crash. Its new
// listeners of agent/created hear of each agent that the old ones heard of.
// Only then are the policies that those had put on the agent withdrawn.
type greetings struct {
	mu       sync.Mutex
	greeters []*greeter
	past     []*greeting
	current  map[agent.Agent]*greeting // whose listener is running
}

// greeter is a listener of agent/created.
type greeter struct {
	host    *host
	row     any
	handler kernel.Handler
}

// greeting is one call of a greeter.
type greeting struct {
	*greeter
	agent    agent.Agent
	policies []kernel.Dispose
}

// registered sees to what JavaScript has registered on a context that may outlive the host.
func (h *host) registered(c *kernel.Context, dispose kernel.Dispose, policy bool) {
	if !policy {
		h.endWithHost(c, dispose)
		return
	}
	g := &h.resolver.greetings
	g.mu.Lock()
	defer g.mu.Unlock()
	if running := g.current[agent.Of(c)]; running != nil && c.Value(rowKey{}) == nil {
		running.policies = append(running.policies, dispose)
	}
}

// follow returns the handler to listen with, and a function for when it is withdrawn.
func (g *greetings) follow(h *host, c *kernel.Context, handler kernel.Handler) (_ kernel.Handler, forget func()) {
	one := &greeter{h, c.Value(rowKey{}), handler}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.greeters = append(g.greeters, one)
	drop := func() { remove(g, &g.greeters, one) }
	stop := context.AfterFunc(c.Lifetime(), drop)
	return func(ctx context.Context, payload any, _ kernel.Next[any]) (any, error) {
		return nil, g.greet(ctx, one, payload.(agent.Subject).Agent)
	}, func() { stop(); drop() }
}

func remove[T comparable](g *greetings, list *[]T, item T) {
	g.mu.Lock()
	defer g.mu.Unlock()
	*list = slices.DeleteFunc(*list, func(other T) bool { return other == item })
}

func (g *greetings) greet(ctx context.Context, by *greeter, a agent.Agent) error {
	running := &greeting{greeter: by, agent: a}
	g.mu.Lock()
	if g.current == nil {
		g.current = map[agent.Agent]*greeting{}
	}
	g.current[a], g.past = running, append(g.past, running)
	g.mu.Unlock()
	context.AfterFunc(a.Ctx().Lifetime(), func() { remove(g, &g.past, running) })
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.current, a)
	}()
	_, err := by.handler(ctx, agent.Subject{Agent: a}, nil)
	return err
}

// repeat makes up for the greetings of hosts that have ended.
func (g *greetings) repeat(ctx context.Context) {
	g.mu.Lock()
	lost := slices.DeleteFunc(slices.Clone(g.past), func(old *greeting) bool { return old.row == nil || old.host.peer.Lifetime().Err() == nil })
	greeters := slices.Clone(g.greeters)
	g.mu.Unlock()
	type pair struct{ row, agent any }
	equipped := map[pair]bool{}
	for _, old := range lost {
		key := pair{old.row, old.agent}
		if _, tried := equipped[key]; !tried {
			equipped[key] = g.greetAgain(ctx, old, greeters)
		}
		if equipped[key] {
			remove(g, &g.past, old)
			for _, withdraw := range old.policies {
				withdraw()
			}
		}
	}
}

// greetAgain reports whether the row listens again, and has equipped the agent without an error.
func (g *greetings) greetAgain(ctx context.Context, old *greeting, greeters []*greeter) (equipped bool) {
	for _, by := range greeters {
		if by.row != old.row || by.host.peer.Lifetime().Err() != nil {
			continue
		}
		if err := g.greet(ctx, by, old.agent); err != nil {
			by.host.report("", err)
			return false
		}
		equipped = true
	}
	return equipped
}
