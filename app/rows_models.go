package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/models"
	"github.com/dsh/dsh/plugins/providers"
	"github.com/dsh/dsh/plugins/retry"
)

var modelsRows = rows{plugins: []*kernel.Plugin{models.Plugin, retry.Plugin, providers.DeepSeek, providers.Custom}}
