// Package checkpoint puts a call on disk before its tool runs, so that a
// resumed session knows of everything that may have happened. If that fails,
// the tool does not run.
package checkpoint

import (
	"context"
	"fmt"
	"runtime"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Plugin commits the session around [tool.Execute].
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-session-checkpoint-policy",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		// The disk works while policies judge the call. Execute waits for it, and meets any failure again.
		tool.PreExecute.On(c, func(ctx context.Context, call *tool.Call, next kernel.Next[tool.Decision]) (tool.Decision, error) {
			if call.Agent != nil && durabilityFor(c, call) == session.Synced {
				c.Go(func(context.Context) { _ = call.Agent.Session().Commit(session.Synced) })
				runtime.Gosched() // the disk is the slower of the two, so it starts first
			}
			return next(ctx)
		}, kernel.Prepend)
		tool.Execute.On(c, func(ctx context.Context, call *tool.Call, next kernel.Next[tool.Result]) (tool.Result, error) {
			if call.Agent != nil {
				if err := call.Agent.Session().Commit(durabilityFor(c, call)); err != nil {
					return tool.Failure(fmt.Errorf("%s was not run: %w", call.Name, err)), nil
				}
			}
			return next(ctx)
		})
		return nil
	},
})

// durabilityFor spares the sync if losing the call to a power cut would hide nothing.
func durabilityFor(c *kernel.Context, call *tool.Call) session.Durability {
	if tools, ok := tool.Service.Lookup(c); ok {
		if definition := tools.Get(call.Name, call.Agent); definition != nil && definition.Effects == tool.NoEffects {
			return session.Written
		}
	}
	return session.Synced
}
