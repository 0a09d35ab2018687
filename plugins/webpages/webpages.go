// Package webpages is the API of the page's settings, plugins, trajectory and
// files: thin drivers over the shared services.
//
// No answer holds a key, or a file that the sandbox hides. A change of the
// profile that fails is taken back. Nothing is watched unless a page shows it.
package webpages

import (
	"context"
	"time"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/kernel"
)

// lookEvery is how often something that a page shows is looked at again.
const lookEvery = 400 * time.Millisecond

// methods is a plugin that serves API methods while it has the services for them.
func methods(name string, serve func(c *kernel.Context) error, needs ...kernel.Dep) *kernel.Plugin {
	return kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  name,
		Needs: append(needs, server.ConnectionService),
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error { return serve(c) },
	})
}

// ticking returns a signal that fires at intervals until ctx ends.
func ticking(ctx context.Context) *server.Signal {
	signal := new(server.Signal)
	go func() {
		for tick := time.Tick(lookEvery); ctx.Err() == nil; <-tick {
			signal.Notify()
		}
	}()
	return signal
}

// act adds a method that has nothing to tell but its failure.
func act[P any](c *kernel.Context, name string, do func(context.Context, P) error) error {
	return server.Handle(c, name, func(ctx context.Context, payload P) (struct{}, error) {
		return struct{}{}, do(ctx, payload)
	})
}

type (
	// none is the payload of a method that takes nothing.
	none struct{}
	// object is a JSON object.
	object = map[string]any
)

// named is a payload that names a provider, a preset, a row or a package.
type named struct {
	ID string `json:"id"`
}

// inSession is a payload that names a session.
type inSession struct {
	SessionID string `json:"sessionId"`
}
