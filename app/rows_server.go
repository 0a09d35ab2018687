package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/connection"
	"github.com/dsh/dsh/plugins/halves"
	"github.com/dsh/dsh/plugins/webapi"
	"github.com/dsh/dsh/plugins/webapp"
	"github.com/dsh/dsh/plugins/webpages"
	"github.com/dsh/dsh/plugins/webserver"
	"github.com/dsh/dsh/plugins/workspaces"
)

var serverRows = rows{
	plugins: []*kernel.Plugin{
		webapp.Startup, webserver.Plugin, connection.Plugin, halves.Plugin, halves.Alone, workspaces.Plugin, webapi.Plugin, webapp.Plugin,
		webpages.Settings, webpages.Plugins, webpages.Trajectory, webpages.Files,
	},
}
