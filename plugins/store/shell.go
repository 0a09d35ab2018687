package store

import (
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// logVariable tells the model's commands where their session's log is, whenever there is a shell.
func logVariable(f *files) *kernel.Plugin {
	const name = "DSH_SESSION_JSONL"
	contributor := machine.ShellContributor{
		Name:      "session-persistence",
		Variables: map[string]machine.ShellVariable{name: {Description: "The path of this session's log."}},
		Resolve: func(call *tool.Call) (map[string]string, error) {
			if call.Agent == nil {
				return nil, nil
			}
			return map[string]string{name: f.Locate(call.Agent.Session().Header()).Path}, nil
		},
	}
	return kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "session-log-variable",
		Needs: []kernel.Dep{machine.ShellEnv},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			_, err := machine.ShellEnv.Get(c).Register(c, contributor)
			return err
		},
	})
}
