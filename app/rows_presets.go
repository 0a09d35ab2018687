package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/creator"
	"github.com/dsh/dsh/plugins/presets"
)

var presetsRows = rows{plugins: []*kernel.Plugin{presets.Plugin, presets.Persona, creator.Plugin}}
