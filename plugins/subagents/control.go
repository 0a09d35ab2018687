package subagents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var errNoCaller = errors.New("only an agent can call this tool")

type queued struct {
	MessageID string `json:"messageId"`
}

// Control is the row tool-subagent-control: send_message and interrupt_agent.
var Control = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-tool-subagent-control",
	Needs: []kernel.Dep{subagent.Service, tool.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		tools, subagents := tool.Service.Get(c), subagent.Service.Get(c)
		_, err := tools.Register(c, sendMessage(subagents))
		if err == nil {
			_, err = tools.Register(c, interruptAgent(subagents))
		}
		return err
	},
})

func sendMessage(subagents subagent.Subagents) *tool.Definition {
	type args struct {
		ID      string `json:"subagent_id"`
		Message string `json:"message"`
	}
	return tool.Define(tool.Spec[args, queued]{
		Name: "send_message", Description: description("send_message"), Effects: tool.NoEffects,
		Run: func(ctx context.Context, call *tool.Call, a args) (queued, error) {
			if strings.TrimSpace(a.Message) == "" {
				return queued{}, tool.InvalidArgs("message is empty")
			}
			id, err := subagents.Followup(ctx, call.Agent, a.ID, []llm.Block{llm.Text(a.Message)}, subagent.FollowupOptions{})
			return queued{id}, err
		},
		Text: func(a args, _ queued) string { return "Queued for " + a.ID + ". You will be told when it is done." },
	})
}

func interruptAgent(subagents subagent.Subagents) *tool.Definition {
	type args struct {
		ID string `json:"agent_id"`
	}
	type accepted struct {
		Accepted bool `json:"accepted"`
	}
	return tool.Define(tool.Spec[args, accepted]{
		Name: "interrupt_agent", Description: description("interrupt_agent"), Effects: tool.NoEffects,
		Run: func(_ context.Context, call *tool.Call, a args) (accepted, error) {
			return accepted{true}, subagents.Interrupt(a.ID, subagent.Authority{Kind: "ancestor", Agent: call.Agent})
		},
		Text: func(a args, _ accepted) string { return "If " + a.ID + " was at work, it is stopping." },
	})
}

type listArgs struct {
	Scope string `json:"scope,omitzero" enum:"children,descendants"`
}

type listed struct {
	Kind   string `json:"kind" enum:"child,diagnostic"`
	ID     string `json:"id"`
	Label  string `json:"label,omitzero"`
	Status string `json:"status,omitzero" enum:"running,idle,ready"`
	Reason string `json:"reason,omitzero"`
	Parent string `json:"parent"`
	Depth  int    `json:"depth"`
}

// List is the row tool-subagent-list-agents.
var List = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-tool-subagent-control/list-agents",
	Needs: []kernel.Dep{subagent.Service, tool.Service, agent.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[listArgs, []listed]{
			Name: "list_agents", Description: description("list_agents"), Effects: tool.NoEffects, Parallel: true, Text: listText,
			Run: func(ctx context.Context, call *tool.Call, args listArgs) ([]listed, error) {
				return listAgents(ctx, c, call.Agent, args)
			},
		}))
		return err
	},
})

func listAgents(ctx context.Context, c *kernel.Context, caller agent.Agent, args listArgs) (rows []listed, err error) {
	if caller == nil {
		return nil, errNoCaller
	}
	list := subagent.Service.Get(c).ListChildren
	if args.Scope == "descendants" {
		list = subagent.Service.Get(c).ListDescendants
	}
	entries, err := list(ctx, caller.ID())
	for _, entry := range slices.DeleteFunc(entries, func(e subagent.Entry) bool { return e.Mode == subagent.OneShot }) {
		row := listed{Kind: entry.Kind, ID: entry.ID, Label: entry.Label, Reason: entry.Reason, Parent: entry.ParentID, Depth: entry.Depth}
		if live := agent.Service.Get(c).Get(entry.ID); live != nil {
			row.Status = string(live.Status())
		} else if entry.Reason == "" {
			row.Status = "ready"
		}
		rows = append(rows, row)
	}
	return rows, err
}

func listText(_ listArgs, rows []listed) string {
	if len(rows) == 0 {
		return "No background subagents."
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "%s%s [%s%s] %s\n", strings.Repeat("  ", row.Depth-1), row.ID, row.Status, row.Reason, row.Label)
	}
	return text.String()
}

const quiet = "quiet"

// ReportConfig is the config of the row tool-subagent-report.
type ReportConfig struct {
	ReportDelivery string `json:"reportDelivery"`
}

// Validate checks the delivery.
func (c *ReportConfig) Validate() error {
	if c.ReportDelivery != quiet && c.ReportDelivery != string(agent.NextStep) {
		return fmt.Errorf("reportDelivery: %q is not one of next-step, quiet", c.ReportDelivery)
	}
	return nil
}

// Report is the row tool-subagent-report. It gives each continuable child the tool report.
var Report = kernel.Define(kernel.Spec[ReportConfig]{
	Name:     "@deepseek-ai/dsh-tool-subagent-report",
	Needs:    []kernel.Dep{subagent.Service, tool.Service},
	Defaults: ReportConfig{ReportDelivery: string(agent.NextStep)},
	Setup: func(c *kernel.Context, config ReportConfig) error {
		tools, subagents := tool.Service.Get(c), subagent.Service.Get(c)
		_, err := subagents.RegisterContinuableSetup(c, func(own *kernel.Context) error {
			_, err := tools.Register(own, report(subagents, subagent.ReportOptions{Delivery: config.ReportDelivery}))
			return err
		})
		return err
	},
})

func report(subagents subagent.Subagents, options subagent.ReportOptions) *tool.Definition {
	type args struct {
		Output string `json:"output"`
	}
	return tool.Define(tool.Spec[args, queued]{
		Name: "report", Description: description("report"), Effects: tool.NoEffects,
		Run: func(ctx context.Context, call *tool.Call, a args) (queued, error) {
			id, err := subagents.ReportFrom(ctx, call.Agent, []llm.Block{llm.Text(a.Output)}, options)
			return queued{id}, err
		},
		Text: func(args, queued) string { return "Reported." },
	})
}
