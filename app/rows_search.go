package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/search"
)

var searchRows = rows{plugins: []*kernel.Plugin{search.Plugin}}
