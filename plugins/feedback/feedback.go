// Package feedback provides /feedback, which writes a note in the session's log and sends it nowhere.
package feedback

import (
	"context"
	"errors"
	"strings"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

const recorded session.Kind[note] = "feedback/record"

type note struct {
	Text string `json:"text"`
}

// Plugin is the row command-feedback.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-command-feedback",
	Needs: []kernel.Dep{human.CommandService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		_, err := human.CommandService.Get(c).Register(c, &human.Command{
			CommandInfo: human.CommandInfo{Name: "feedback", Description: "Keep a note in this session's log", Input: &human.CommandInput{Hint: "<text>"}},
			RecordInput: new(false),
			Handler:     record,
		})
		return err
	},
})

func record(_ context.Context, in human.Invocation) (human.CommandResult, error) {
	text := strings.TrimSpace(in.RawInput)
	if text == "" {
		return human.CommandResult{}, errors.New("usage: /feedback <text>")
	}
	if _, err := recorded.Append(in.Agent.Session(), note{text}); err != nil {
		return human.CommandResult{}, err
	}
	return human.Success("Noted in the log of " + in.Agent.ID() + ". Nothing was sent anywhere.")
}
