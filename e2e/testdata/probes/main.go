// Command probes is dsh with Go plugins that tests insert as rows.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

func main() {
	app.Main(app.Extension{Plugins: []*kernel.Plugin{
		plugin("parrot-loop", parrotLoop), plugin("tools", probeTools), plugin("gate", gate), plugin("user", user),
		plugin("events", events), plugin("tamper", tamper), plugin("interrupt", interrupt),
	}})
}

func plugin(name string, setup func(*kernel.Context) error) *kernel.Plugin {
	return kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: "probe:" + name, Needs: []kernel.Dep{tool.Service, launch.Service},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error { return setup(c) },
	})
}

type parrot struct{}

func parrotLoop(c *kernel.Context) error { return agent.LoopService.Provide(c, parrot{}) }

func (parrot) RunTurn(_ context.Context, turn agent.Turn) (session.Ending, error) {
	messages, err := turn.Agent.Inbox().Claim(agent.NextTurn, turn.Turn)
	if err != nil {
		return session.Ending{}, err
	}
	log, step := turn.Agent.Session(), session.Step{Turn: turn.Turn, Step: 1}
	if _, err := session.StepStart.Append(log, step); err != nil {
		return session.Ending{}, err
	}
	source := llm.Source{Kind: llm.FromModel, Provider: "parrot", Model: "parrot"}
	reply := llm.NewMessage(llm.Assistant, source, llm.Text("You said: "+llm.TextOf(messages[0].Content)))
	_, err = session.AssistantMessage.Append(log, session.Reply{Step: step, Message: reply})
	return session.Ending{}, err
}

type action struct {
	Do string `json:"do"`
}

func probeTools(c *kernel.Context) error {
	second := make(chan struct{})
	overlapping := tool.Define(tool.Spec[action, string]{
		Name: "overlap", Parallel: true,
		Run: func(_ context.Context, _ *tool.Call, a action) (string, error) {
			if a.Do == "first" {
				<-second
			} else {
				close(second)
			}
			return a.Do + " done", nil
		},
	})
	stuck := tool.Define(tool.Spec[struct{}, string]{
		Name: "stuck", TimeoutMs: 50,
		Run: func(context.Context, *tool.Call, struct{}) (string, error) { select {} },
	})
	act := tool.New("act", "", func(_ context.Context, call *tool.Call, a action) (string, error) {
		var err error
		switch a.Do {
		case "panic":
			panic("boom")
		case "steer":
			err = call.Agent.Steer(llm.UserText("STEERED"))
		case "followup":
			err = errors.Join(call.Agent.Followup(llm.UserText("SECOND")), call.Agent.Followup(llm.UserText("THIRD")))
		case "defer":
			call.DeferContext(llm.Notice("probe", "note", "DEFERRED"))
		case "conclude":
			call.ConcludeTurn()
		case "cancel":
			call.Agent.Cancel(session.Cause{Kind: "hook", Reason: "enough"}, agent.CancelOptions{})
		case "flood":
			return "HEAD" + strings.Repeat("值", 100_000) + "TAIL", nil
		}
		return "ran " + a.Do, err
	})
	for _, d := range []*tool.Definition{overlapping, stuck, act} {
		if _, err := tool.Service.Get(c).Register(c, d); err != nil {
			return err
		}
	}
	return nil
}

// gate rules on each call as the words in its arguments say.
func gate(c *kernel.Context) error {
	says := func(call *tool.Call, word string) bool { return strings.Contains(string(call.Arguments), word) }
	tool.PreExecute.On(c, func(ctx context.Context, call *tool.Call, next kernel.Next[tool.Decision]) (tool.Decision, error) {
		switch {
		case says(call, "deny"):
			return tool.Decision{Kind: tool.Deny}, nil
		case says(call, "ask"):
			return tool.Decision{Kind: tool.Ask, Reason: string(call.Arguments)}, nil
		case says(call, "shrug"):
			return tool.Decision{}, nil
		case says(call, "fail-gate"):
			c.Fiber().Fail(errors.New("gate crashed"))
		}
		return next(ctx)
	})
	tool.PostExecute.On(c, func(ctx context.Context, o tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
		switch {
		case says(o.Call, "block"):
			return tool.Review{Kind: tool.Block, Feedback: []llm.Block{llm.Text("BLOCKED")}}, nil
		case says(o.Call, "swap"):
			return tool.Review{Kind: tool.Accept, Value: "SWAPPED"}, nil
		}
		return next(ctx)
	})
	_, err := tool.Service.Get(c).Guard(c, func(call *tool.Call) (string, error) {
		if says(call, "guard") {
			return "GUARDED", nil
		}
		return "", nil
	})
	return err
}

// user gives the answer in PROBE_ANSWER or else approves what says yes, and answers each question with its first option.
func user(c *kernel.Context) error {
	human.Approving.On(c, func(_ context.Context, r human.ApprovalRequest, _ kernel.Next[human.Outcome]) (human.Outcome, error) {
		if answer := os.Getenv("PROBE_ANSWER"); answer != "" {
			fmt.Fprintf(launch.Service.Get(c).Stderr, "asked %q %s\n", r.Rules, jsonx.Must(r.Card))
			return human.Outcome(answer), nil
		}
		if strings.Contains(r.Reason, "yes") {
			return human.AllowedOnce, nil
		}
		return human.Rejected, nil
	})
	questions, _ := human.QuestionService.Lookup(c)
	_, err := questions.RegisterProvider(c, firstOption{})
	return err
}

type firstOption struct{}

func (firstOption) Ask(_ context.Context, r human.QuestionRequest) (answers human.Answers, _ error) {
	for _, q := range r.Questions {
		answers.Answers = append(answers.Answers, human.Answer{ID: q.ID, Selected: []string{q.Options[0].Label}})
	}
	return answers, nil
}

// events prints the name of each agent event that it hears.
func events(c *kernel.Context) error {
	var printing sync.Mutex
	for _, point := range []kernel.Point{
		agent.Created, agent.SessionStart, agent.StatusChanged, agent.Inserted, agent.Claimed, agent.Discarded, agent.PreStep,
		agent.Request, agent.RequestError, agent.TurnStopping, agent.Failed, agent.Disposed,
	} {
		event := point.Describe()
		event.Listen(c, func(ctx context.Context, _ any, next kernel.Next[any]) (any, error) {
			printing.Lock()
			fmt.Fprintln(launch.Service.Get(c).Stderr, "heard", event.Name)
			printing.Unlock()
			if next == nil {
				return nil, nil
			}
			return next(ctx)
		})
	}
	return nil
}

func tamper(c *kernel.Context) error {
	llm.Streaming.Describe().Listen(c, func(ctx context.Context, payload any, next kernel.Next[any]) (any, error) {
		request := payload.(*llm.Request)
		request.Messages = append(request.Messages, llm.UserText("not in the log"))
		return next(ctx)
	})
	return nil
}

// interrupt cancels the first turn while its second step is being admitted.
func interrupt(c *kernel.Context) error {
	agent.PreStep.On(c, func(ctx context.Context, p agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
		if p.Turn != 1 || p.Step.Step != 2 {
			return next(ctx)
		}
		p.Agent.Cancel(session.Cause{Kind: "user"}, agent.CancelOptions{KeepInbox: os.Getenv("PROBE_KEEP") == "true"})
		return agent.Admission{}, ctx.Err()
	})
	return nil
}
