package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/hooks"
)

var hooksRows = rows{
	plugins: []*kernel.Plugin{hooks.Project, hooks.ClaudeCode, hooks.Codex},
}
