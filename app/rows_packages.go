package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/packages"
	"github.com/dsh/dsh/plugins/toolcli"
)

var packagesRows = rows{
	plugins:  []*kernel.Plugin{packages.Plugin, packages.Tool},
	commands: []launch.Command{packages.Command, toolcli.Command},
}
