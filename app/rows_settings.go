package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/credentials"
	"github.com/dsh/dsh/plugins/defaultmodel"
	"github.com/dsh/dsh/plugins/settings"
)

var settingsRows = rows{plugins: []*kernel.Plugin{settings.Plugin, credentials.Plugin, defaultmodel.Plugin}}
