package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/files"
	"github.com/dsh/dsh/plugins/localfs"
	"github.com/dsh/dsh/plugins/observe"
)

var filesRows = rows{plugins: []*kernel.Plugin{localfs.Confined, localfs.Unconfined, observe.Plugin, files.Plugin, files.Editor}}
