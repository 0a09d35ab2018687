package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/agents"
	"github.com/dsh/dsh/plugins/approval"
	"github.com/dsh/dsh/plugins/commands"
	task "github.com/dsh/dsh/plugins/headless"
	"github.com/dsh/dsh/plugins/loop"
	"github.com/dsh/dsh/plugins/prompt"
	"github.com/dsh/dsh/plugins/questions"
	"github.com/dsh/dsh/plugins/repeat"
	"github.com/dsh/dsh/plugins/spill"
	"github.com/dsh/dsh/plugins/timeout"
	"github.com/dsh/dsh/plugins/tools"
	"github.com/dsh/dsh/plugins/trust"
)

var agentRows = rows{plugins: []*kernel.Plugin{
	agents.Plugin, approval.Plugin, prompt.Plugin, tools.Plugin, loop.Plugin, timeout.Plugin, repeat.Plugin,
	spill.Store, spill.Policy, task.Startup, task.Runner,
	commands.Plugin, questions.Service, questions.Tool, trust.Plugin,
}, commands: []launch.Command{trust.Command}}
