// Command agreeing is dsh with a user who always says yes.
package main

import (
	"context"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/kernel"
)

func agree(context.Context, human.ApprovalRequest, kernel.Next[human.Outcome]) (human.Outcome, error) {
	return human.AllowedOnce, nil
}

func main() {
	setup := func(c *kernel.Context, _ kernel.NoConfig) error { human.Approving.On(c, agree); return nil }
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{Name: "user", Setup: setup})))
}
