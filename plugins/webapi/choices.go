package webapi

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/server"
)

// serveChoices adds what the composer's menus offer.
func (h *hub) serveChoices() error {
	files := new(fileList)
	return errors.Join(
		server.Handle(h.c, "session.models", h.models),
		server.Handle(h.c, "session.commands", func(ctx context.Context, request ref) ([]human.CommandInfo, error) {
			commands, err := need(h.c, human.CommandService)
			if err != nil {
				return nil, err
			}
			a, _ := h.Agent(context.WithoutCancel(ctx), request.SessionID) // a session that can't be opened still has the global ones
			return commands.List(a), nil
		}),
		server.Handle(h.c, "session.presets", func(ctx context.Context, _ struct{}) ([]preset.Preset, error) {
			presets, err := need(h.c, preset.Service)
			if err != nil {
				return nil, err
			}
			return presets.List(ctx)
		}),
		withAgent(h, "session.selectPreset", func(ctx context.Context, a agent.Agent, request struct {
			ref
			preset.Selection
		}) (any, error) {
			presets, err := need(h.c, preset.Service)
			if err != nil {
				return nil, err
			}
			return accepted, presets.Select(ctx, a, request.AgentPreset)
		}),
		withAgent(h, "session.plan", func(_ context.Context, a agent.Agent, request struct {
			ref
			Active bool `json:"active"`
		}) (any, error) {
			mode, err := need(h.c, plan.Service)
			if err != nil {
				return nil, err
			}
			return mode.Set(a, request.Active)
		}),
		server.Handle(h.c, "session.files", func(ctx context.Context, request struct {
			ref
			Query string `json:"query"`
		}) ([]string, error) {
			s, err := h.View(ctx, request.SessionID)
			if err != nil {
				return nil, err
			}
			paths, err := files.in(ctx, s.Header().Cwd)
			return bestMatches(paths, request.Query), err
		}))
}

type modelGroup struct {
	llm.Provider
	Models  []llm.Model `json:"models"`
	Problem string      `json:"problem,omitzero"`
}

func (h *hub) models(ctx context.Context, _ struct{}) (any, error) {
	models, err := need(h.c, llm.Service)
	if err != nil {
		return nil, err
	}
	var groups []modelGroup
	for _, provider := range models.ListProviders() {
		group := modelGroup{Provider: provider}
		if group.Models, err = models.ListModels(ctx, provider.ID); err != nil {
			group.Problem = err.Error()
		}
		groups = append(groups, group)
	}
	return map[string]any{"groups": groups}, nil
}
