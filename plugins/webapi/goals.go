package webapi

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
)

type goalChange struct {
	ref
	goal.Request
	Ref goal.Ref `json:"ref"`
}

// serveGoals adds the methods by which plugins change a session's goal. dsh's page uses /goal.
func (h *hub) serveGoals() error {
	method := func(name string, act func(goal.Goals, agent.Agent, goalChange) (any, error)) error {
		return withAgent(h, name, func(_ context.Context, a agent.Agent, change goalChange) (any, error) {
			goals, err := need(h.c, goal.Service)
			if err != nil {
				return nil, err
			}
			return act(goals, a, change)
		})
	}
	transition := func(name string, move func(goal.Goals, agent.Agent, goal.Ref) (*goal.View, error)) error {
		return method(name, func(goals goal.Goals, a agent.Agent, change goalChange) (any, error) {
			return goalRef(move(goals, a, change.Ref))
		})
	}
	return errors.Join(
		method("goal.create", func(goals goal.Goals, a agent.Agent, change goalChange) (any, error) {
			return goalRef(goals.Create(a, change.Request))
		}),
		method("goal.edit", func(goals goal.Goals, a agent.Agent, change goalChange) (any, error) {
			return goalRef(goals.Edit(a, change.Ref, change.Request))
		}),
		method("goal.clear", func(goals goal.Goals, a agent.Agent, change goalChange) (any, error) {
			_, err := goals.Clear(a, change.Ref)
			return map[string]bool{"cleared": true}, err
		}),
		transition("goal.pause", goal.Goals.Pause),
		transition("goal.resume", goal.Goals.Resume),
		transition("goal.complete", goal.Goals.Complete))
}

func goalRef(view *goal.View, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return map[string]goal.Ref{"ref": view.Ref}, nil
}
