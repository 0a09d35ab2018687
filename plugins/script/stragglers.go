package script

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

// holdBackForStragglers lets what plugins did not await in apply register
// before the app begins, and before the step that follows a later start.
func (r *resolver) holdBackForStragglers() {
	launch.Ready.On(r.c, func(kernel.Args) {
		if r.awaitStragglers(r.c.Lifetime()) {
			r.c.Kernel().Pause(r.c.Lifetime())
		}
	}, kernel.Prepend)
	agent.PreStep.On(r.c, func(ctx context.Context, _ agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
		r.awaitStragglers(ctx)
		return next(ctx)
	}, kernel.Prepend)
}

func (r *resolver) awaitStragglers(ctx context.Context) (asked bool) {
	h := r.straggling.Swap(nil)
	return h != nil && h.runtime.Stragglers(ctx) == nil
}
