package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/checkpoint"
	"github.com/dsh/dsh/plugins/sessioncli"
	"github.com/dsh/dsh/plugins/sessions"
	"github.com/dsh/dsh/plugins/store"
)

var storeRows = rows{
	plugins:  []*kernel.Plugin{sessions.Plugin, store.Plugin, checkpoint.Plugin},
	commands: []launch.Command{sessioncli.Command},
}
