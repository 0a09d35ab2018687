// Command approving is dsh with a user who agrees to whatever is asked politely.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: "user",
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			human.Approving.On(c, func(_ context.Context, request human.ApprovalRequest, _ kernel.Next[human.Outcome]) (human.Outcome, error) {
				if strings.Contains(request.Reason, "please") {
					return human.AllowedOnce, nil
				}
				return human.Rejected, nil
			})
			tool.Progress.On(c, func(partial tool.Partial) { fmt.Fprint(os.Stderr, "live: ", partial.Text) })
			return nil
		},
	})))
}
