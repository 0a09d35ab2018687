package driver

import (
	"context"
	"errors"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Family returns ids, and after them those of their subagents' sessions at any depth, live or stored.
func Family(ctx context.Context, c *kernel.Context, ids ...string) ([]string, error) {
	children := map[string][]string{}
	add := func(h session.Header) {
		if h.Origin == session.FromSubagent || h.DelegationDepth > 0 {
			children[h.ParentSession] = append(children[h.ParentSession], h.ID)
		}
	}
	for _, a := range agent.Service.Get(c).List() {
		add(a.Session().Header())
	}
	if store, ok := session.Persistence.Lookup(c); ok {
		stored, err := store.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, listing := range stored {
			add(listing.Header)
		}
	}
	var family []string
	seen := map[string]bool{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !seen[id] {
			seen[id], family, queue = true, append(family, id), append(queue, children[id]...)
		}
	}
	return family, nil
}

// Remove deletes a session if it is stored.
func Remove(ctx context.Context, c *kernel.Context, id string) error {
	if store, ok := session.Persistence.Lookup(c); ok {
		if err := store.Remove(ctx, id); !errors.Is(err, session.ErrNotFound) {
			return err
		}
	}
	return nil
}
