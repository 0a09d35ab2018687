package goal

import (
	"context"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/kernel"
)

// Command is the row command-goal.
var Command = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-command-goal",
	Needs: []kernel.Dep{goal.Service, human.CommandService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		_, err := human.CommandService.Get(c).Register(c, &human.Command{
			CommandInfo: human.CommandInfo{
				Name: "goal", Description: "Work on an objective round after round, until it is met",
				Input: &human.CommandInput{Hint: "[objective|edit <objective>|pause|resume|clear]"},
			},
			Handler: func(_ context.Context, in human.Invocation) (human.CommandResult, error) {
				goals := goal.Service.Get(c)
				if err := steer(goals, in.Agent, strings.TrimSpace(in.RawInput)); err != nil {
					return human.CommandResult{}, err
				}
				return human.Success(describe(goals.Get(in.Agent)))
			},
		})
		return err
	},
})

func steer(goals goal.Goals, a agent.Agent, input string) (err error) {
	if input == "" {
		return nil
	}
	var ref goal.Ref
	current := goals.Get(a)
	if current != nil {
		ref = current.Ref
	}
	verb := strings.Fields(input)[0]
	switch whole := strings.ToLower(input); {
	case whole == "pause":
		_, err = goals.Pause(a, ref)
	case whole == "resume":
		_, err = goals.Resume(a, ref)
	case whole == "clear":
		_, err = goals.Clear(a, ref)
	// With no goal to edit, "edit the docs" is an objective.
	case whole == "edit" || strings.EqualFold(verb, "edit") && current != nil && current.Phase != goal.Complete:
		_, err = goals.Edit(a, ref, goal.Request{Objective: input[len(verb):]})
	default:
		_, err = goals.Create(a, goal.Request{Objective: input})
	}
	return err
}

func describe(view *goal.View) string {
	if view == nil {
		return "There is no goal. /goal <objective> sets one."
	}
	text := fmt.Sprintf("Goal (%s, %d of %d rounds used): %s", view.Phase, view.RoundsStarted, view.MaxRounds, view.Objective)
	if view.BlockedReason != nil {
		text += "\nBlocked: " + view.BlockedReason.Message
	}
	if view.Phase != goal.Complete && view.Activation == goal.Disarmed {
		text += "\nIt is not running; /goal resume goes on."
	}
	return text
}
