package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/feedback"
	"github.com/dsh/dsh/plugins/instructions"
	"github.com/dsh/dsh/plugins/skills"
	"github.com/dsh/dsh/plugins/summary"
	"github.com/dsh/dsh/plugins/templates"
)

var contextRows = rows{
	plugins: []*kernel.Plugin{
		instructions.Plugin, skills.Registry, skills.Folders, skills.Tool, templates.Plugin, summary.Plugin, feedback.Plugin,
	},
}
