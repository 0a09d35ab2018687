package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/doctor"
	"github.com/dsh/dsh/plugins/permission"
	"github.com/dsh/dsh/plugins/sandbox"
	"github.com/dsh/dsh/plugins/shell"
	"github.com/dsh/dsh/plugins/subprocess"
)

var sandboxRows = rows{
	plugins: []*kernel.Plugin{
		subprocess.Plugin, sandbox.Confiner, sandbox.Policy, permission.Plugin,
		shell.BashSandbox, shell.PwshSandbox, shell.BashLocal, shell.PwshLocal, shell.Env, shell.BashTool, shell.PwshTool,
	},
	commands: []launch.Command{doctor.Command},
}
