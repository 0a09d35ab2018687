// Package plan provides plan mode, /plan and exit_plan_mode.
//
// While an agent or any of its ancestors plans, its calls are confined to
// reading whatever they ask for, and a tool that the sandbox can't confine needs
// the user's approval. The mode is an event in the log, and the model learns of
// it from a message, so switching changes nothing that was sent before.
package plan

import (
	"cmp"
	"context"
	_ "embed" // for the Markdown beside this file
	"errors"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	// Section replaces the guidance that the model gets in plan mode.
	Section string `json:"section,omitzero"`
}

// PresetKeys implements [preset.Adjustable].
func (Config) PresetKeys() []string { return []string{"section"} }

//go:embed mode.md
var guidance string

// Plugin is the row plan-mode.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "@deepseek-ai/dsh-plan-mode",
	Needs: []kernel.Dep{tool.Service, prompt.Service},
	Setup: func(c *kernel.Context, config Config) error {
		m := &mode{c, config}
		// Outermost, so that no other listener has the last word.
		machine.ResolvePolicy.On(c, m.confine, kernel.Prepend)
		tool.PreExecute.On(c, m.askFirst, kernel.Prepend)
		human.WithCommands(c, m.registerCommand)
		_, noContext := prompt.Service.Get(c).Context(c, prompt.Section{Name: "plan:policy", Order: 120, Text: m.describe, Literal: true})
		_, noTool := tool.Service.Get(c).Register(c, m.exitTool())
		return errors.Join(noContext, noTool, plan.Service.Provide(c, m))
	},
})

type mode struct {
	c      *kernel.Context
	config Config
}

func (m *mode) Get(a agent.Agent) plan.State {
	for member := range agent.Lineage(a) {
		log := member.Session()
		// What a forked child inherited is its parent's to change.
		e := log.Latest(string(plan.ModeSet))
		if e == nil || e.Seq < log.Header().SeedLength && agent.Parent(member) != nil {
			continue
		}
		if state, _ := plan.ModeSet.Of(e); state.Active {
			return state
		}
	}
	return plan.State{}
}

func (m *mode) Set(a agent.Agent, active bool) (string, error) {
	switch {
	case a == nil:
		return "", errors.New("plan mode needs an agent")
	case !active && m.Get(agent.Parent(a)).Active:
		return "", errors.New("the agent that delegated this work is in plan mode")
	case m.Get(a).Active == active:
		return "noop", nil
	}
	if _, err := plan.ModeSet.Append(a.Session(), plan.State{Active: active}); err != nil {
		return "", err
	}
	plan.Switched.Emit(m.c, agent.Subject{Agent: a})
	return "committed", session.KeepChoice(a.Session())
}

func (m *mode) confine(ctx context.Context, call *tool.Call, next kernel.Next[machine.Policy]) (machine.Policy, error) {
	policy, err := next(ctx)
	if m.Get(call.Agent).Active {
		policy.Mode = machine.ReadOnly
	}
	return policy, err
}

func (m *mode) askFirst(ctx context.Context, call *tool.Call, next kernel.Next[tool.Decision]) (tool.Decision, error) {
	decision, err := next(ctx)
	if err != nil || decision.Kind != tool.Allow || !m.Get(call.Agent).Active {
		return decision, err
	}
	used := tool.Service.Get(m.c).Get(call.Name, call.Agent)
	if used == nil || used.Effects == tool.NoEffects || used.Effects == tool.SandboxedEffects {
		return decision, nil
	}
	return tool.Decision{Kind: tool.Ask, Reason: "plan mode is on, and " + call.Name + " may change things"}, nil
}

func (m *mode) guidance(a agent.Agent) string {
	return strings.TrimSpace(cmp.Or(preset.ConfigFor(a.Session(), m.config).Section, guidance))
}

func (m *mode) describe(subject agent.Subject) (string, error) {
	a := subject.Agent
	switch {
	case a == nil:
		return "", nil
	case !m.Get(a).Active && a.Session().Latest(string(plan.ModeSet)) != nil:
		return "Plan mode is off.", nil
	case !m.Get(a).Active:
		return "", nil
	case m.reviewer(a) == nil:
		return m.guidance(a) + "\n" + unreviewed, nil
	}
	return m.guidance(a) + "\nWhen the plan is ready, call exit_plan_mode.", nil
}

// registerCommand outranks a skill or template called plan, which would enforce nothing.
func (m *mode) registerCommand(c *kernel.Context) error {
	_, err := human.CommandService.Get(c).Register(c, &human.Command{
		CommandInfo: human.CommandInfo{
			Name: "plan", Description: "Plan first, changing nothing until you approve",
			Input: &human.CommandInput{Hint: "[message|off]", Images: true},
		},
		Handler: m.command,
	})
	return err
}

func (m *mode) command(_ context.Context, in human.Invocation) (human.CommandResult, error) {
	text := strings.TrimSpace(in.RawInput)
	active := !strings.EqualFold(text, "off")
	if _, err := m.Set(in.Agent, active); err != nil {
		return human.CommandResult{}, err
	}
	if !active {
		return human.Success("Plan mode is off.")
	}
	if text != "" || len(in.Attachments) > 0 {
		if err := in.Agent.Steer(human.Prompt(cmp.Or(text, "Make a plan."), in)); err != nil {
			return human.CommandResult{}, err
		}
	}
	return human.Success("Plan mode is on: nothing is written until you approve a plan. /plan off leaves it.")
}
