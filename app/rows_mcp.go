package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/mcp"
)

var mcpRows = rows{
	plugins: []*kernel.Plugin{mcp.Plugin, mcp.Client},
}
