package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/models"
	"github.com/dsh/dsh/plugins/providers"
)

var modelsRows = rows{plugins: []*kernel.Plugin{models.Plugin, providers.DeepSeek}}
