package jobs

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/kernel"
)

// command is /jobs. It is a plugin of its own, since jobs work without commands.
var command = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "command-jobs",
	Needs: []kernel.Dep{human.CommandService, jobs.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		info := human.CommandInfo{Name: "jobs", Description: "List, read or stop background jobs", Input: &human.CommandInput{Hint: "[ID | kill ID]"}}
		return human.Offer(c, info, func(_ context.Context, in human.Invocation) (human.CommandResult, error) {
			text, err := answer(jobs.Service.Get(c), strings.Fields(in.RawInput))
			if err != nil {
				return human.CommandResult{}, err
			}
			return human.Success(text)
		})
	},
})

func answer(service jobs.Jobs, words []string) (string, error) {
	switch {
	case len(words) == 0:
		return table(summaries(service.All())), nil
	case len(words) == 1 && words[0] != "kill":
		excerpt, err := service.Peek(words[0], 0)
		return cmp.Or(shorten(excerpt.Text, 8000), "(no output)"), err
	case len(words) == 2 && words[0] == "kill":
		outcome, err := service.Stop(words[1])
		if outcome == jobs.AlreadyFinished {
			return words[1] + " has already finished.", err
		}
		return "Stopping " + words[1] + ".", err
	}
	return "", errors.New("use /jobs, /jobs ID or /jobs kill ID")
}
