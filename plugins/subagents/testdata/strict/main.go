// Command strict is dsh with a tool, tighten, that limits the calling agent alone.
package main

import (
	"context"
	"strings"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

type args struct {
	How string `json:"how"`
}

func tighten(_ context.Context, call *tool.Call, a args) (_ string, err error) {
	own := call.Agent.Ctx()
	tools, _ := tool.Service.Lookup(own)
	switch a.How {
	case "guard":
		_, err = tools.Guard(own, func(call *tool.Call) (string, error) {
			if strings.Contains(string(call.Arguments), "forbidden.txt") {
				return "denied by the guard", nil
			}
			return "", nil
		})
	case "listener":
		tool.PreExecute.On(own, func(ctx context.Context, call *tool.Call, next kernel.Next[tool.Decision]) (tool.Decision, error) {
			if call.Name == "write" {
				return tool.Decision{Kind: tool.Deny, Reason: "denied by the listener"}, nil
			}
			return next(ctx)
		})
	case "restriction":
		_, err = tools.Restrict(own, tool.Restriction{Deny: []string{"write"}})
	case "mode":
		_, err = machine.ModeSet.Append(call.Agent.Session(), machine.ModeChange{Mode: machine.ReadOnly})
	case "sandbox":
		machine.ResolvePolicy.On(own, func(ctx context.Context, _ *tool.Call, next kernel.Next[machine.Policy]) (machine.Policy, error) {
			policy, err := next(ctx)
			policy.Mode = machine.ReadOnly
			return policy, err
		})
	}
	return "tightened", err
}

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "strict",
		Needs: []kernel.Dep{tool.Service},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			_, err := tool.Service.Get(c).Register(c, tool.New("tighten", "Limit this agent.", tighten))
			return err
		},
	})))
}
