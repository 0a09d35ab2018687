package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/jobs"
	"github.com/dsh/dsh/plugins/lsp"
	"github.com/dsh/dsh/plugins/terminal"
)

var jobsRows = rows{
	plugins: []*kernel.Plugin{
		jobs.Registry, jobs.Tools,
		terminal.Registry, terminal.Bash, terminal.Tools, terminal.PersistentBash,
		lsp.Registry, lsp.Stdio, lsp.Tool,
	},
}
