package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/completion"
	"github.com/dsh/dsh/plugins/tui"
)

var tuiRows = rows{
	plugins:  []*kernel.Plugin{tui.Plugin},
	commands: []launch.Command{completion.Command},
}
