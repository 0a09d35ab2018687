package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/attachments"
	"github.com/dsh/dsh/plugins/modelscli"
	"github.com/dsh/dsh/plugins/providers"
)

var adaptersRows = rows{
	plugins:  []*kernel.Plugin{providers.Setup, attachments.Plugin},
	commands: []launch.Command{modelscli.Command},
}
