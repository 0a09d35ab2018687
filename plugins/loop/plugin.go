// Package loop is the default agentLoop: ask the model, run the tools that it
// calls, and repeat until it stops. Every request is built from the log.
package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config, and the settings namespace agent-loop.
type Config struct {
	MaxParallelToolCalls int `json:"maxParallelToolCalls"`
	// Agents are started with the row.
	Agents []StandingAgent `json:"agents,omitzero"`
}

// StandingAgent is an agent that the config asks for.
type StandingAgent struct {
	ID string `json:"id"`
	agent.Options
	Cwd             string `json:"cwd,omitzero"`
	SessionID       string `json:"sessionId,omitzero"`
	ResumeSessionID string `json:"resumeSessionId,omitzero"`
}

// Validate checks the limit.
func (c *Config) Validate() error {
	if c.MaxParallelToolCalls < 1 {
		return errors.New("maxParallelToolCalls must be at least 1")
	}
	return nil
}

// Plugin is the row agent-loop.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-agent-loop",
	Needs:    []kernel.Dep{llm.Service, prompt.Service, tool.Service},
	Defaults: Config{MaxParallelToolCalls: 10},
	Setup: func(c *kernel.Context, row Config) error {
		config, err := settings.Bind(c, "agent-loop", row)
		if err != nil {
			return err
		}
		if len(row.Agents) > 0 {
			c.Mount(standingAgents, kernel.Options{Config: row.Agents, Required: true})
		}
		return agent.LoopService.Provide(c, &loop{c: c, config: config})
	},
})

var standingAgents = kernel.Define(kernel.Spec[[]StandingAgent]{
	Name:  "agent-loop/agents",
	Needs: []kernel.Dep{agent.Service},
	Setup: func(c *kernel.Context, wanted []StandingAgent) error {
		c.Yield()
		for _, one := range wanted {
			if err := one.start(c.Lifetime(), c); err != nil {
				return fmt.Errorf("agent %q: %w", one.ID, err)
			}
		}
		return nil
	},
})

func (s StandingAgent) start(ctx context.Context, c *kernel.Context) (err error) {
	agents, start := agent.Service.Get(c), agent.Start{Options: s.Options}
	if id := cmp.Or(s.ResumeSessionID, s.SessionID); id != "" {
		// A fixed id means the same session at every start.
		_, err = agents.Resume(ctx, c, agent.ResumeOptions{SessionID: id, Start: start})
		if s.ResumeSessionID != "" || !errors.Is(err, session.ErrNotFound) {
			return err
		}
	}
	meta := session.CreateOptions{Meta: session.Header{Cwd: s.Cwd}}
	_, err = agents.Create(ctx, c, agent.CreateOptions{SessionID: s.SessionID, CreateOptions: meta, Start: start})
	return err
}
