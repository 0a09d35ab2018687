package title

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

//go:embed prompt.md
var instructions string

// ModelConfig is the config of the row session-title-llm.
type ModelConfig struct {
	TargetWords         int    `json:"targetWords"`
	TargetCJKCharacters int    `json:"targetCjkCharacters"`
	MaxInputBytes       int    `json:"maxInputBytes"`
	MaxOutputTokens     int    `json:"maxOutputTokens"`
	TimeoutMs           int    `json:"timeoutMs"`
	Provider            string `json:"provider,omitzero"`
	Model               string `json:"model,omitzero"`
	// Unattended also pays for the titles of sessions that nobody is watching.
	Unattended bool `json:"unattended,omitzero"`
}

// Validate checks the sizes and the route.
func (c *ModelConfig) Validate() error {
	if min(c.TargetWords, c.TargetCJKCharacters, c.MaxInputBytes, c.MaxOutputTokens, c.TimeoutMs) < 1 {
		return errors.New("targetWords, targetCjkCharacters, maxInputBytes, maxOutputTokens and timeoutMs must be positive")
	}
	if (c.Provider == "") != (c.Model == "") {
		return errors.New("give both provider and model, or neither")
	}
	return nil
}

// Model is the row session-title-llm.
var Model = kernel.Define(kernel.Spec[ModelConfig]{
	Name:     "@deepseek-ai/dsh-session-title-first-prompt-llm",
	Defaults: ModelConfig{TargetWords: 5, TargetCJKCharacters: 10, MaxInputBytes: 4096, MaxOutputTokens: 64, TimeoutMs: 60_000},
	Setup: func(c *kernel.Context, config ModelConfig) error {
		// As a child, so that switching off titles does not stop the start.
		c.Mount(modelProvider, kernel.Options{Config: config})
		return nil
	},
})

var modelProvider = kernel.Define(kernel.Spec[ModelConfig]{
	Name:  "session-title-llm/provider",
	Needs: []kernel.Dep{title.Service, llm.Service},
	Setup: func(c *kernel.Context, config ModelConfig) error {
		provider := title.Provider{ID: "session-title-first-prompt-llm", Automatic: title.FirstPrompt, Generate: (&namer{c, config}).generate}
		_, err := title.Service.Get(c).Register(c, provider)
		return err
	},
})

type namer struct {
	c *kernel.Context
	ModelConfig
}

func (n *namer) generate(ctx context.Context, asked title.Request) (*title.Result, error) {
	if !asked.Explicit && !n.wanted(asked.Session) {
		return nil, nil
	}
	route := asked.Route
	if n.Provider != "" {
		route = &title.Route{Provider: n.Provider, Model: n.Model}
	}
	if route == nil {
		return nil, errors.New("the session has not used a model yet")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(n.TimeoutMs)*time.Millisecond)
	defer cancel()
	first := asked.Messages[0]
	request := &llm.Request{
		CallConfig: llm.CallConfig{Selection: llm.Selection{Provider: route.Provider, Model: route.Model}, MaxTokens: n.MaxOutputTokens},
		System:     fmt.Sprintf(instructions, n.TargetWords, n.TargetCJKCharacters),
		Messages:   []*llm.Message{llm.UserText(cut.Head(first.Text, n.MaxInputBytes))},
		SessionID:  asked.Session.ID(), Purpose: "session-title",
	}
	reply := llm.Collect(llm.Service.Get(n.c).Stream(ctx, request))
	usage.Count(n.c, asked.Session, request, reply)
	if reason := reply.Reason(); reason.Failure != nil {
		return nil, reason.Failure
	} else if reason.Kind != llm.Stop {
		return nil, errors.New("the model did not finish a title within maxOutputTokens")
	}
	line, _, _ := strings.Cut(strings.TrimSpace(llm.TextOf(reply.Blocks())), "\n")
	line = strings.TrimRight(strings.TrimLeft(line, "#*\"'`“「《 "), "*\"'`”」》.。 \r")
	return &title.Result{Title: line, MessageSeqs: []int{first.Seq}, Model: route}, nil
}

// wanted reports whether a person is going to see the title.
func (n *namer) wanted(s *session.Session) bool {
	if s.Header().DelegationDepth > 0 {
		return false
	}
	agents, live := agent.Service.Lookup(n.c)
	questions, asking := human.QuestionService.Lookup(n.c)
	return n.Unattended || live && asking && questions.CanAsk(agents.Get(s.ID()))
}
