package undo

import "context"

type waitKey struct{}

// WithWait is how the provider of [Service] hears of each [Wait] in a call.
func WithWait(ctx context.Context, wait func() (resume func())) context.Context {
	return context.WithValue(ctx, waitKey{}, wait)
}

// Wait says that the tool call of ctx changes nothing itself until resume is
// called, so that what the user changes meanwhile is not taken for its work.
// Resume may be called again.
func Wait(ctx context.Context) (resume func()) {
	if wait, ok := ctx.Value(waitKey{}).(func() func()); ok {
		return wait()
	}
	return func() {}
}
