package script

import (
	"context"
	"slices"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// greetings lets a plugin equip the live agents again after a crash or a save.
// Its new listeners of agent/created hear of each agent that the old ones heard
// of. Only then are the policies that those had put on the agent withdrawn.
type greetings struct {
	repeating sync.Mutex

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
	life    context.Context
}

// greeting is one call of a greeter.
type greeting struct {
	*greeter
	agent    agent.Agent
	policies []kernel.Dispose
	others   []kernel.Dispose
	mounted  bool // a plugin on the agent, which could not give way at once to its successor
}

// outdated reports whether what the greeting has put on its agent is gone, or should be replaced.
func (g *greeting) outdated() bool {
	saved := g.life.Err() != nil && !g.mounted && len(g.policies)+len(g.others) > 0
	return g.row != nil && (saved || g.host.peer.Lifetime().Err() != nil)
}

// registered sees to what JavaScript has registered on a context that may outlive the host.
func (h *host) registered(c *kernel.Context, dispose kernel.Dispose, policy bool) {
	if !policy {
		h.endWithHost(c, dispose)
	}
	h.resolver.greetings.note(c, func(running *greeting) {
		if policy {
			running.policies = append(running.policies, dispose)
		} else {
			running.others = append(running.others, dispose)
		}
	})
}

// note changes the greeting under way for the agent whose own context c is, if there is one.
func (g *greetings) note(c *kernel.Context, change func(*greeting)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if running := g.current[agent.Of(c)]; running != nil && c.Value(rowKey{}) == nil {
		change(running)
	}
}

// follow returns the handler to listen with, and a function for when it is withdrawn.
func (g *greetings) follow(h *host, c *kernel.Context, handler kernel.Handler) (_ kernel.Handler, forget func()) {
	one := &greeter{h, c.Value(rowKey{}), handler, c.Lifetime()}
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

// repeatSoon has a row that is starting again, after a save or a new config, equip its agents once it runs.
func (g *greetings) repeatSoon(c *kernel.Context, row *kernel.Fiber) {
	g.mu.Lock()
	due := slices.ContainsFunc(g.past, func(old *greeting) bool { return old.row == row })
	g.mu.Unlock()
	if due {
		c.Go(func(ctx context.Context) {
			c.Kernel().Pause(ctx)
			g.repeat(ctx)
		})
	}
}

// repeat makes up for the outdated greetings of rows that listen again.
func (g *greetings) repeat(ctx context.Context) {
	g.repeating.Lock()
	defer g.repeating.Unlock()
	type pair struct{ row, agent any }
	var order []pair
	outdated := map[pair][]*greeting{}
	g.mu.Lock()
	for _, old := range g.past {
		if key := (pair{old.row, old.agent}); old.outdated() {
			if outdated[key] = append(outdated[key], old); len(outdated[key]) == 1 {
				order = append(order, key)
			}
		}
	}
	greeters := slices.Clone(g.greeters)
	g.mu.Unlock()
	for _, key := range order {
		successors := slices.DeleteFunc(slices.Clone(greeters), func(by *greeter) bool {
			return by.row != key.row || by.life.Err() != nil || by.host.peer.Lifetime().Err() != nil
		})
		if len(successors) > 0 {
			g.replace(ctx, outdated[key], successors)
		}
	}
}

func (g *greetings) replace(ctx context.Context, old []*greeting, successors []*greeter) {
	for _, one := range old {
		withdraw(one.others)
	}
	for _, by := range successors {
		if err := g.greet(ctx, by, old[0].agent); err != nil {
			by.host.report("", err)
			return
		}
	}
	for _, one := range old {
		remove(g, &g.past, one)
		withdraw(one.policies)
	}
}

func withdraw(all []kernel.Dispose) {
	for _, dispose := range slices.Backward(all) {
		dispose()
	}
}
