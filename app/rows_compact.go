package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/budget"
	"github.com/dsh/dsh/plugins/compact"
	"github.com/dsh/dsh/plugins/meter"
	"github.com/dsh/dsh/plugins/switches"
	"github.com/dsh/dsh/plugins/title"
	ledger "github.com/dsh/dsh/plugins/usage"
)

var compactRows = rows{
	plugins: []*kernel.Plugin{
		meter.Plugin, compact.Pruner, compact.Plugin, compact.Command, title.Plugin, title.Model,
		ledger.Plugin, budget.Plugin, switches.Model, switches.Permission,
	},
}
