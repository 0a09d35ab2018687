// Package timeout cancels a tool's body when its timeoutMs has passed.
package timeout

import (
	"context"
	"time"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row timeout-policy.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-tool-call-timeout-policy",
	Needs: []kernel.Dep{tool.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		tools := tool.Service.Get(c)
		tool.Execute.On(c, func(ctx context.Context, call *tool.Call, next kernel.Next[tool.Result]) (tool.Result, error) {
			d := tools.Get(call.Name, call.Agent)
			if d == nil || d.TimeoutMs <= 0 {
				return next(ctx)
			}
			limit := time.Duration(min(d.TimeoutMs*float64(time.Millisecond), 1<<62))
			late := tool.Errorf("ToolTimeoutError", tool.CodeTimeout, "tool %s timed out after %v", call.Name, limit)
			ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
			defer cancel()
			return next(ctx)
		})
		return nil
	},
})
