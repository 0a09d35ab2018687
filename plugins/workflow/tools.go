package workflow

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/workflow"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

var (
	//go:embed workflow.md
	workflowDescription string
	//go:embed ralph.md
	ralphDescription string
	//go:embed round.md
	roundBriefing string
	//go:embed ralph.js
	ralphFunction string
)

// ToolConfig is the config of the row tool-workflow.
type ToolConfig struct {
	ToolName       string `json:"toolName"`
	MaxResultChars int    `json:"maxResultChars"`
}

// Validate checks the limit.
func (c *ToolConfig) Validate() error {
	if c.MaxResultChars < 1 {
		return errors.New("maxResultChars counts from 1")
	}
	return nil
}

type workflowArgs struct {
	Script string                    `json:"script"`
	Meta   workflow.Meta             `json:"meta"`
	Args   map[string]jsontext.Value `json:"args,omitzero"`
}

// Tool is the row tool-workflow.
var Tool = kernel.Define(kernel.Spec[ToolConfig]{
	Name:     "@deepseek-ai/dsh-tool-workflow",
	Needs:    []kernel.Dep{workflow.Service, tool.Service},
	Defaults: ToolConfig{ToolName: "workflow", MaxResultChars: 50_000},
	Setup: func(c *kernel.Context, config ToolConfig) error {
		_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[workflowArgs, outcome]{
			Name: config.ToolName, Description: workflowDescription, Effects: tool.AnyEffects,
			Run: func(ctx context.Context, call *tool.Call, args workflowArgs) (outcome, error) {
				return perform(ctx, c, call, workflow.Request{Script: args.Script, Meta: args.Meta, Args: jsonx.Must(args.Args)})
			},
			Text:     func(_ workflowArgs, value outcome) string { return value.text(config.MaxResultChars) },
			CallCard: func(args workflowArgs) *tool.Card { return card("Workflow: "+args.Meta.Name, args.Script) },
		}))
		return err
	},
})

// RalphConfig is the config of the row tool-ralph.
type RalphConfig struct {
	SubagentProvider string `json:"subagentProvider"`
	MaxRounds        int    `json:"maxRounds"`
	MaxHandoffChars  int    `json:"maxHandoffChars"`
	MaxResultChars   int    `json:"maxResultChars"`
}

// Validate checks the limits.
func (c *RalphConfig) Validate() error {
	if min(c.MaxRounds, c.MaxHandoffChars, c.MaxResultChars) < 1 {
		return errors.New("maxRounds, maxHandoffChars and maxResultChars count from 1")
	}
	return nil
}

type ralphArgs struct {
	Objective string `json:"objective"`
	MaxRounds int    `json:"maxRounds,omitzero"`
}

// Ralph is the row tool-ralph.
var Ralph = kernel.Define(kernel.Spec[RalphConfig]{
	Name:     "@deepseek-ai/dsh-tool-ralph",
	Needs:    []kernel.Dep{workflow.Service, subagent.Service, tool.Service},
	Defaults: RalphConfig{SubagentProvider: "spawn", MaxRounds: 64, MaxHandoffChars: 16_384, MaxResultChars: 16_384},
	Setup: func(c *kernel.Context, config RalphConfig) error {
		_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[ralphArgs, outcome]{
			Name: "ralph", Description: ralphDescription, Effects: tool.AnyEffects,
			Run: func(ctx context.Context, call *tool.Call, args ralphArgs) (outcome, error) {
				request, err := config.request(args)
				if err != nil {
					return outcome{}, err
				}
				return perform(ctx, c, call, request)
			},
			Text:     func(_ ralphArgs, value outcome) string { return value.text(config.MaxResultChars) },
			CallCard: func(args ralphArgs) *tool.Card { return card("Ralph loop", args.Objective) },
		}))
		return err
	},
})

func (c *RalphConfig) request(args ralphArgs) (workflow.Request, error) {
	rounds := cmp.Or(args.MaxRounds, c.MaxRounds)
	if strings.TrimSpace(args.Objective) == "" || rounds < 1 || rounds > c.MaxRounds {
		return workflow.Request{}, tool.InvalidArgs("ralph needs an objective, and maxRounds from 1 to %d", c.MaxRounds)
	}
	return workflow.Request{
		Script: "const ralph =\n" + ralphFunction + "\nreturn ralph(args)", SubagentProvider: c.SubagentProvider,
		Meta: workflow.Meta{Name: "ralph", Description: "Rounds of fresh agents toward one objective"},
		Args: jsonx.Must(map[string]any{"briefing": roundBriefing, "objective": args.Objective, "maxRounds": rounds, "maxHandoffChars": c.MaxHandoffChars}),
	}, nil
}

func card(title, text string) *tool.Card {
	return &tool.Card{Card: tool.GenericCard, Kind: "execute", Title: title, Content: []llm.Block{llm.Text(text)}}
}

// outcome is the value of both tools. Notes are the last lines logged and why agents failed.
type outcome struct {
	RunID         string         `json:"runId"`
	AgentsStarted int            `json:"agentsStarted"`
	Result        jsontext.Value `json:"result"`
	Notes         []string       `json:"notes,omitzero"`
}

func (o outcome) text(limit int) string {
	result := o.Result.String()
	if o.Result.Kind() == '"' {
		_ = jsonx.Unmarshal(o.Result, &result) // otherwise it stays JSON
	}
	if short := cut.Head(result, limit); short != result {
		result = fmt.Sprintf("%s\n[%d more bytes left out]", short, len(result)-len(short))
	}
	return fmt.Sprintf("Finished; agents started: %d. Result:\n%s%s", o.AgentsStarted, result, o.notes())
}

func (o outcome) notes() string {
	if len(o.Notes) == 0 {
		return ""
	}
	return "\n\nEnd of the log:\n" + strings.Join(o.Notes, "\n")
}
