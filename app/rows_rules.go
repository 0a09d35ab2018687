package app

import (
	"github.com/dsh/dsh/kernel"
	permissionrules "github.com/dsh/dsh/plugins/rules"
)

var rulesRows = rows{plugins: []*kernel.Plugin{permissionrules.Plugin}}
