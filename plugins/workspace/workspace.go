// Package workspace announces an agent's folder before its step, so that what
// listeners add to the prompt is in that step's request.
package workspace

import (
	"context"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/workspace"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row workspace-change.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "dsh:workspace-change",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		w := new(current)
		w.latest.Store(new(announcement))
		agent.PreStep.On(c, func(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
			w.enter(ctx, c, step.Agent.Session().Header().Cwd)
			return next(ctx)
		})
		return workspace.Service.Provide(c, w)
	},
})

type current struct{ latest atomic.Pointer[announcement] }

type announcement struct {
	path  string
	heard chan struct{}
}

func (w *current) Path() string { return w.latest.Load().path }

// enter returns when listeners have heard of path, from this call or from another agent's.
func (w *current) enter(ctx context.Context, c *kernel.Context, path string) {
	last := w.latest.Load()
	if path == "" {
		return
	}
	if path != last.path {
		last = &announcement{path, make(chan struct{})}
		w.latest.Store(last)
		c.Go(func(ctx context.Context) {
			defer close(last.heard)
			if err := workspace.Changed.Run(ctx, c, path); err != nil {
				c.Log().Warn("a listener of workspace:change failed: " + err.Error())
			}
		})
	}
	select {
	case <-last.heard:
	case <-ctx.Done():
	case <-c.Lifetime().Done():
	}
}
