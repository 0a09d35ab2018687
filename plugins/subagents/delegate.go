package subagents

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/schema"
	"github.com/dsh/dsh/kernel"
)

//go:embed tools.md
var descriptions string

// description is the line of tools.md that starts with key.
func description(key string) string { return briefing.Line(descriptions, key) }

// ToolConfig is the config of the rows tool-subagent and tool-subagent-fork.
type ToolConfig struct {
	Provider              string            `json:"provider"`
	ToolName              string            `json:"toolName"`
	EnableRunInBackground bool              `json:"enableRunInBackground"`
	BackgroundMode        subagent.Mode     `json:"backgroundMode"`
	AgentOptions          agent.Options     `json:"agentOptions,omitzero"`
	Persona               string            `json:"persona,omitzero"`
	ToolFilter            *tool.Restriction `json:"toolFilter,omitzero"`
	// MaxDepth is a number or "provider-managed".
	MaxDepth jsontext.Value `json:"maxDepth,omitzero"`
}

// Validate checks the mode and the depth.
func (c *ToolConfig) Validate() error {
	if c.BackgroundMode != subagent.OneShot && c.BackgroundMode != subagent.Continuable {
		return fmt.Errorf("backgroundMode: %q is not one of one-shot, continuable", c.BackgroundMode)
	}
	_, err := c.maxDepth()
	return err
}

func (c *ToolConfig) maxDepth() (*int, error) {
	depth := subagent.DefaultMaxDepth
	switch {
	case string(c.MaxDepth) == `"provider-managed"`:
		return nil, nil
	case c.MaxDepth != nil && (jsonx.Unmarshal(c.MaxDepth, &depth) != nil || depth < 0):
		return nil, fmt.Errorf("maxDepth: %s is neither a whole number from 0 nor provider-managed", c.MaxDepth)
	}
	return &depth, nil
}

// Tool is the rows tool-subagent and tool-subagent-fork. The tool is there while its provider is.
var Tool = kernel.Define(kernel.Spec[ToolConfig]{
	Name:     "@deepseek-ai/dsh-tool-subagent",
	Needs:    []kernel.Dep{subagent.Service, tool.Service},
	Defaults: ToolConfig{Provider: "spawn", ToolName: "subagent", EnableRunInBackground: true, BackgroundMode: subagent.OneShot},
	Setup: func(c *kernel.Context, config ToolConfig) error {
		d := &delegator{c: c, ToolConfig: config, subagents: subagent.Service.Get(c)}
		follow := func(provider string) {
			if provider != config.Provider {
				return
			}
			if err := d.offer(); err != nil {
				c.Fiber().Fail(err)
			}
		}
		subagent.ProviderAdded.On(c, func(provider *subagent.Provider) { follow(provider.Name) })
		subagent.ProviderRemoved.On(c, follow)
		return d.offer()
	},
})

type delegator struct {
	ToolConfig
	c         *kernel.Context
	subagents subagent.Subagents

	mu       sync.Mutex
	withdraw kernel.Dispose
}

type task struct {
	Description string `json:"description" jsonschema:"3-5 words."`
	Prompt      string `json:"prompt"`
}

type delegateArgs struct {
	task
	Background *bool `json:"run_in_background,omitzero"`
}

type delegated struct {
	Kind       string      `json:"kind" enum:"foreground,background,continuable"`
	RunID      string      `json:"runId,omitzero"`
	Output     []llm.Block `json:"output,omitzero"`
	JobID      string      `json:"jobId,omitzero"`
	SubagentID string      `json:"subagentId,omitzero"`
}

func (d *delegator) offer() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.withdraw != nil {
		d.withdraw()
	}
	if provider := d.subagents.GetProvider(d.Provider); provider != nil {
		d.withdraw, err = tool.Service.Get(d.c).Register(d.c, d.define(provider))
	}
	return err
}

func (d *delegator) continuable() bool {
	return d.EnableRunInBackground && d.BackgroundMode == subagent.Continuable
}

func (d *delegator) define(provider *subagent.Provider) *tool.Definition {
	start, end, effects := "fresh", subagent.OneShot, tool.AnyEffects
	if provider.InheritsParentContext {
		start = "forked"
	}
	if d.continuable() {
		end = subagent.Continuable
	}
	if provider.Confined {
		effects = tool.NoEffects // the child's own calls are judged and synced
	}
	definition := tool.Define(tool.Spec[delegateArgs, delegated]{
		Name: d.ToolName, Description: description(start) + " " + description(string(end)),
		Parallel: true, Effects: effects, Run: d.run, Text: delegatedText,
		CallCard: func(args delegateArgs) *tool.Card {
			return &tool.Card{Card: tool.GenericCard, Kind: "other", Title: "Subagent: " + args.Description, Content: []llm.Block{llm.Text(args.Prompt)}}
		},
	})
	if !d.EnableRunInBackground {
		definition.Parameters = schema.For[task]().JSON()
	}
	return definition
}

func delegatedText(_ delegateArgs, value delegated) string {
	switch {
	case value.JobID != "":
		return jobs.Started{JobID: value.JobID}.Text()
	case value.SubagentID != "":
		return "Started subagent " + value.SubagentID + ". You will be told when it is done."
	case len(value.Output) == 0:
		return "The subagent finished without an answer."
	}
	return llm.TextOf(value.Output)
}

func (d *delegator) run(ctx context.Context, call *tool.Call, args delegateArgs) (delegated, error) {
	background := d.continuable()
	if args.Background != nil {
		background = *args.Background
	}
	depth, _ := d.maxDepth() // Validate has passed
	request := subagent.Request{
		Label: args.Description, Prompt: []llm.Block{llm.Text(args.Prompt)}, Parent: call.Agent,
		Options: d.AgentOptions, MaxDepth: depth, ToolFilter: d.ToolFilter, Persona: d.Persona,
	}
	switch {
	case strings.TrimSpace(args.Prompt) == "":
		return delegated{}, tool.InvalidArgs("prompt is empty")
	case background && !d.EnableRunInBackground:
		return delegated{}, tool.InvalidArgs("%s cannot run in the background", d.ToolName)
	case background && d.continuable():
		started, err := d.subagents.StartContinuable(ctx, subagent.ContinuableSpec{Provider: d.Provider, Label: args.Description, Request: request})
		return delegated{Kind: "continuable", SubagentID: started.ChildID}, err
	case background:
		id, err := d.startJob(request)
		return delegated{Kind: "background", JobID: id}, err
	}
	run, err := d.subagents.Start(ctx, d.Provider, request)
	if err != nil {
		return delegated{}, err
	}
	result := run.Finish()
	return delegated{Kind: "foreground", RunID: run.ID, Output: result.Output}, failure(result)
}

// failure keeps what a child that did not complete had said.
func failure(result subagent.Result) error {
	problem := result.Problem()
	switch {
	case problem == "":
		return nil
	case len(result.Output) == 0:
		return fmt.Errorf("the subagent did not finish (%s)", problem)
	}
	return fmt.Errorf("the subagent did not finish (%s). Its last message:\n%s", problem, llm.TextOf(result.Output))
}

func (d *delegator) startJob(request subagent.Request) (id string, err error) {
	registry, ok := jobs.Service.Lookup(d.c)
	if !ok {
		return "", errors.New("background jobs are not available: call again without run_in_background")
	}
	named := make(chan struct{})
	defer close(named)
	work := func(ctx context.Context) (jobs.Outcome, error) {
		run, err := d.subagents.Start(ctx, d.Provider, request)
		if err != nil {
			return jobs.Outcome{}, err
		}
		result := run.Finish()
		outcome := jobs.Outcome{Status: jobs.Failed, Detail: result.Problem(), Output: llm.TextOf(result.Output)}
		switch result.StopReason {
		case subagent.Completed:
			outcome.Status = jobs.Completed
		case subagent.Aborted:
			// A killed job's end is not announced, so a cancelled parent stays at rest.
			<-named
			outcome.Status = jobs.Killed
			_, _ = registry.Kill(id, request.Parent, "its parent was cancelled") // it may be gone with its owner
		}
		return outcome, nil
	}
	return registry.Start(jobs.Start{Kind: "subagent", Label: request.Label, Owner: request.Parent, Awaited: true, Run: jobs.Go(work)})
}
