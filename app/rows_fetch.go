package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/web"
)

var fetchRows = rows{
	plugins: []*kernel.Plugin{web.Plugin, web.DeepSeekSearch, web.HTTPFetch, web.Tools},
}
