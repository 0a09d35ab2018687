package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/codemode"
	"github.com/dsh/dsh/plugins/workflow"
)

var codeRows = rows{plugins: []*kernel.Plugin{
	codemode.Runtime, codemode.Tool, codemode.Presentation, workflow.Engine, workflow.Tool, workflow.Ralph,
}}
