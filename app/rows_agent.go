package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/agents"
	"github.com/dsh/dsh/plugins/approval"
	task "github.com/dsh/dsh/plugins/headless"
	"github.com/dsh/dsh/plugins/loop"
	"github.com/dsh/dsh/plugins/prompt"
	"github.com/dsh/dsh/plugins/repeat"
	"github.com/dsh/dsh/plugins/spill"
	"github.com/dsh/dsh/plugins/timeout"
	"github.com/dsh/dsh/plugins/tools"
)

var agentRows = rows{plugins: []*kernel.Plugin{
	agents.Plugin, approval.Plugin, prompt.Plugin, tools.Plugin, loop.Plugin, timeout.Plugin, repeat.Plugin,
	spill.Store, spill.Policy, task.Startup, task.Runner,
}}
