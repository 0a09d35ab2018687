package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/subagents"
)

var subagentsRows = rows{plugins: []*kernel.Plugin{
	subagents.Plugin, subagents.Spawn, subagents.Fork, subagents.Tool, subagents.Control, subagents.List, subagents.Report,
}}
