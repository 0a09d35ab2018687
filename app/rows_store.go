package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/sessions"
)

var storeRows = rows{plugins: []*kernel.Plugin{sessions.Plugin}}
