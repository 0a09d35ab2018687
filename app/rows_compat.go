package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/plugins/schemacli"
	"github.com/dsh/dsh/plugins/script"
)

var compatRows = rows{plugins: script.Hosted, commands: []launch.Command{schemacli.Command}}
