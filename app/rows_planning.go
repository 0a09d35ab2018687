package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/goal"
	"github.com/dsh/dsh/plugins/loopcmd"
	"github.com/dsh/dsh/plugins/plan"
	"github.com/dsh/dsh/plugins/schedule"
	"github.com/dsh/dsh/plugins/todo"
)

var planningRows = rows{
	plugins: []*kernel.Plugin{plan.Plugin, todo.Plugin, goal.Service, goal.Driver, goal.Command, goal.Tools, loopcmd.Plugin, schedule.Plugin},
}
