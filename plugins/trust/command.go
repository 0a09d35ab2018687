package trust

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/kernel"
)

const (
	summary = "let this project's own hooks, MCP servers and rules apply"
	usage   = `Usage: dsh trust [status | revoke]

Trusts this project's hook, MCP and rule files as they are now. They can run
any program, so read them first. One that changes must be trusted again.`
)

// Command is `dsh trust`.
var Command = launch.Command{
	Name: "trust", Summary: summary,
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:trust",
		Needs: []kernel.Dep{human.Trust},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
				if launch.WantsHelp(args) {
					args = []string{"--help"}
				}
				text, err := act(ctx, human.Trust.Get(c), run.Cwd, strings.Join(args, " "))
				if err == nil {
					_, err = fmt.Fprintln(run.Stdout, inert.Text(text))
				}
				return err
			})
		},
	}),
}

var slashCommand = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "/trust",
	Needs: []kernel.Dep{human.CommandService, human.Trust},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return human.Offer(c, human.CommandInfo{
			Name: "trust", Description: strings.ToUpper(summary[:1]) + summary[1:], Input: &human.CommandInput{Hint: "[status|revoke]"},
		}, func(ctx context.Context, in human.Invocation) (human.CommandResult, error) {
			text, err := act(ctx, human.Trust.Get(c), in.Agent.Session().Header().Cwd, strings.TrimSpace(in.RawInput))
			return human.CommandResult{Text: text}, err
		})
	},
})

func act(ctx context.Context, trust human.ProjectTrust, dir, action string) (string, error) {
	root := project.Root(dir)
	switch action {
	case "-h", "--help":
		return usage, nil
	case "revoke":
		return root + " is no longer trusted.", trust.Revoke(ctx, dir)
	case "", "status":
	default:
		return "", errors.New("trust takes status, revoke or nothing")
	}
	files, err := trust.Files(dir)
	if err != nil || len(files) == 0 {
		return root + " has no files that need trust.", err
	}
	lines := []string{root}
	for _, file := range files {
		state := "not trusted"
		if file.Trusted || action == "" {
			state = "trusted"
		} else if file.Changed {
			state = "changed since it was trusted"
		}
		lines = append(lines, "  "+file.File+": "+state)
	}
	if action == "" {
		err = trust.Grant(ctx, dir, files)
	}
	return strings.Join(lines, "\n"), err
}
