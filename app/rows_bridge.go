package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/script"
	"github.com/dsh/dsh/plugins/workspace"
)

var bridgeRows = rows{plugins: []*kernel.Plugin{script.Plugin, script.Timer, workspace.Plugin}}
