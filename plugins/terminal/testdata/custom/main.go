// A dsh whose tool narrow makes every later call read-only, as plan mode does.
package main

import (
	"context"
	"sync/atomic"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{Name: "narrow", Needs: []kernel.Dep{tool.Service}, Setup: setup})))
}

func setup(c *kernel.Context, _ kernel.NoConfig) error {
	var narrowed atomic.Bool
	machine.ResolvePolicy.On(c, func(ctx context.Context, _ *tool.Call, next kernel.Next[machine.Policy]) (machine.Policy, error) {
		policy, err := next(ctx)
		if narrowed.Load() {
			policy.Mode = machine.ReadOnly
		}
		return policy, err
	})
	_, err := tool.Service.Get(c).Register(c, tool.New("narrow", "", func(context.Context, *tool.Call, struct{}) (bool, error) {
		return narrowed.Swap(true), nil
	}))
	return err
}
