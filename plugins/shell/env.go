package shell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// EnvConfig is the shell-env row's config.
type EnvConfig struct {
	DshHome string `json:"dshHome,omitzero"`
}

// Env provides the service shellEnv.
var Env = kernel.Define(kernel.Spec[EnvConfig]{
	Name:  "@deepseek-ai/dsh-shell-env",
	Needs: []kernel.Dep{launch.Service},
	Setup: func(c *kernel.Context, config EnvConfig) error {
		return machine.ShellEnv.Provide(c, &variables{
			c:            c,
			home:         cmp.Or(config.DshHome, launch.Service.Get(c).Home),
			contributors: kernel.NewTable[machine.ShellContributor](c, kernel.TableOptions{Kind: "shell variable contributor"}),
		})
	},
})

var ownVariables = []string{"DSH_HOME", "DSH_SHELL", "DSH_SESSION_ID", "DSH_SESSION_JSONL"}

type variables struct {
	c            *kernel.Context
	home         string
	contributors *kernel.Table[machine.ShellContributor]
}

func (v *variables) Register(c *kernel.Context, contributor machine.ShellContributor) (kernel.Dispose, error) {
	if contributor.Name == "" || contributor.Resolve == nil {
		return nil, errors.New("a contributor of shell variables needs a name and resolve")
	}
	for key := range contributor.Variables {
		if !strings.HasPrefix(key, "DSH_") || strings.Trim(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
			return nil, fmt.Errorf("%s: the variable %q must be DSH_ and capitals, digits or underscores", contributor.Name, key)
		}
		if slices.Contains(ownVariables, key) || slices.ContainsFunc(v.List(), func(taken machine.ShellVariable) bool { return taken.Key == key }) {
			return nil, fmt.Errorf("%s: the variable %s is taken", contributor.Name, key)
		}
	}
	return v.contributors.Add(c, contributor.Name, contributor)
}

func (v *variables) Collect(call *tool.Call) (map[string]string, error) {
	env := map[string]string{"DSH_HOME": v.home, "DSH_SHELL": "1"}
	if call.Agent != nil {
		env["DSH_SESSION_ID"] = call.Agent.ID()
		if store, ok := session.Persistence.Lookup(v.c); ok {
			if location := store.Locate(call.Agent.Session().Header()); location != nil {
				env["DSH_SESSION_JSONL"] = location.Path
			}
		}
	}
	for _, entry := range v.contributors.List(call.Scope()) {
		var values map[string]string
		err := entry.Owner.Call(func() (err error) {
			values, err = entry.Value.Resolve(call)
			return err
		})
		if err != nil && !errors.Is(err, kernel.ErrClosed) {
			return nil, fmt.Errorf("shell variables of %s: %w", entry.Name, err)
		}
		for key, value := range values {
			if _, declared := entry.Value.Variables[key]; !declared {
				return nil, fmt.Errorf("shell variables of %s: %s is not declared", entry.Name, key)
			}
			env[key] = value
		}
	}
	return env, nil
}

func (v *variables) List() (list []machine.ShellVariable) {
	for _, entry := range v.contributors.List(nil) {
		for key, variable := range entry.Value.Variables {
			list = append(list, machine.ShellVariable{Description: variable.Description, Contributor: entry.Name, Key: key})
		}
	}
	slices.SortFunc(list, func(a, b machine.ShellVariable) int { return strings.Compare(a.Key, b.Key) })
	return list
}
