package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/rewind"
	"github.com/dsh/dsh/plugins/texts"
)

var rewindRows = rows{plugins: []*kernel.Plugin{rewind.Plugin, texts.Plugin}}
