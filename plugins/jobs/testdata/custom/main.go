// A dsh with tools that use jobs as an outside plugin would.
package main

import (
	"context"
	"errors"
	"strings"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

type args struct {
	Text string `json:"text,omitzero"`
	ID   string `json:"id,omitzero"`
}

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{Name: "probe", Needs: []kernel.Dep{tool.Service, jobs.Service}, Setup: setup})))
}

func setup(c *kernel.Context, _ kernel.NoConfig) error {
	tools, service := tool.Service.Get(c), jobs.Service.Get(c)
	ended := make(chan struct{}, 10)
	_, err := service.OnJobDone(c, func(jobs.Snapshot, agent.Agent) { ended <- struct{}{} })
	register := func(d *tool.Definition) {
		_, failed := tools.Register(c, d)
		err = errors.Join(err, failed)
	}
	register(tool.Define(tool.Spec[args, string]{Name: "echo", Background: true, Run: func(_ context.Context, call *tool.Call, a args) (string, error) {
		tool.Progress.Emit(c, tool.Partial{Call: call, Text: "live " + a.Text})
		return "final " + a.Text, nil
	}}))
	register(tool.New("peek", "", func(_ context.Context, _ *tool.Call, a args) (jobs.Excerpt, error) {
		<-ended
		return service.Peek(a.ID, 0)
	}))
	register(tool.New("after_idle", "", func(_ context.Context, call *tool.Call, _ args) (string, error) {
		return service.Start(jobs.Start{Kind: "idle", Owner: call.Agent, Awaited: true, Run: jobs.Go(func(ctx context.Context) (jobs.Outcome, error) {
			return jobs.Outcome{Status: jobs.Completed}, call.Agent.WhenIdle(ctx)
		})})
	}))
	tool.PreExecute.On(c, func(ctx context.Context, call *tool.Call, next kernel.Next[tool.Decision]) (tool.Decision, error) {
		if strings.Contains(string(call.Arguments), "forbidden") {
			return tool.Decision{Kind: tool.Deny, Reason: "not that"}, nil
		}
		return next(ctx)
	})
	tool.PostExecute.On(c, func(ctx context.Context, o tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
		if o.Call.Name == "echo" && strings.Contains(llm.TextOf(o.Result.Content), "secret") {
			return tool.Review{Kind: tool.Block, Feedback: []llm.Block{llm.Text("withheld")}}, nil
		}
		return next(ctx)
	})
	return err
}
