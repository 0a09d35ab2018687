// Package defaultmodel keeps the model that a new agent uses: the row's,
// unless the user has chosen another in the settings.
package defaultmodel

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/kernel"
)

const namespace = "agent-default-model"

// Config is the row's config and the settings section.
type Config llm.Selection

// Validate refuses a selection that names no model.
func (c Config) Validate() error {
	if c.Provider == "" || c.Model == "" {
		return errors.New("provider and model must not be empty")
	}
	return nil
}

// Plugin provides the service "agentDefaultModel".
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-agent-default-model",
	Defaults: Config{Provider: "deepseek-official", Model: "deepseek-flash"},
	Setup: func(c *kernel.Context, row Config) error {
		current, err := settings.Bind(c, namespace, row)
		if err != nil {
			return err
		}
		return llm.DefaultModel.Provide(c, &service{c, current, row.ReasoningEffort})
	},
})

type service struct {
	c         *kernel.Context
	current   func() *Config
	rowEffort string // shows through unless the section sets one
}

func (s *service) CurrentSelection() llm.Selection { return llm.Selection(*s.current()) }

func (s *service) SaveSelection(ctx context.Context, selection llm.Selection) error {
	s.current() // registers the namespace with a settings service that came later
	store, ok := settings.Service.Lookup(s.c)
	if !ok {
		return errors.New("the choice of model cannot be saved without the settings row")
	}
	// Key by key, so that what other programs keep in the section stays.
	effort := settings.PathOp{Op: "set", Path: []string{"reasoningEffort"}, Value: selection.ReasoningEffort}
	if selection.ReasoningEffort == "" && s.rowEffort == "" {
		effort.Op = "unset"
	}
	return store.Mutate(ctx, namespace, []settings.PathOp{
		{Op: "set", Path: []string{"provider"}, Value: selection.Provider},
		{Op: "set", Path: []string{"model"}, Value: selection.Model},
		effort,
	}, nil)
}
