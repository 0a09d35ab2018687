// Package switches provides /model, /effort and /permission. Each shows the
// choices when given nothing, and logs a change, so that it survives a restart.
package switches

import (
	"context"
	"strings"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/kernel"
)

// Permission is the row command-permission.
var Permission = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "dsh:command-permission",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		c.Mount(permissionCommand, kernel.Options{})
		return nil
	},
})

var permissionCommand = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:command-permission/command",
	Needs: []kernel.Dep{human.CommandService, machine.Permissions},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		presets := machine.Permissions.Get(c)
		return human.Offer(c, info("permission", "Show or change what tools may do", "[preset]"),
			func(_ context.Context, in human.Invocation) (human.CommandResult, error) {
				s, name := in.Agent.Session(), strings.TrimSpace(in.RawInput)
				if name == "" {
					return human.Success(menu("Permission", presets.Current(s), presets.Names()))
				}
				if err := presets.Set(s, name); err != nil {
					return human.CommandResult{}, err
				}
				return human.Success("Permission: " + name)
			})
	},
})

func info(name, description, hint string) human.CommandInfo {
	return human.CommandInfo{Name: name, Description: description, Input: &human.CommandInput{Hint: hint}}
}

func menu(what, current string, choices []string) string {
	if len(choices) == 0 {
		return what + ": " + current
	}
	return what + ": " + current + "\nChoices:\n  " + strings.Join(choices, "\n  ")
}
