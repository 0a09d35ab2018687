package kernel

import "context"

// RunOwn is [Waterfall.Run] for the listeners of exactly one scope, whatever the
// payload's. It lets a scope submit to another's listeners without lying within it.
func (ev Waterfall[P, R]) RunOwn(ctx context.Context, c *Context, scope *Scope, payload P, last Next[R]) (R, error) {
	var own audience
	for _, e := range listenersOf(c, ev.Name) {
		if e.Owner.scope == scope && !e.Value.global {
			own.rest = append(own.rest, e)
		}
	}
	return ev.descend(ctx, own, payload, last)
}
