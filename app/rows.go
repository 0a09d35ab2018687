package app

import (
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

// rows is one area's built-in plugins and subcommands.
type rows struct {
	plugins  []*kernel.Plugin
	commands []launch.Command
}

var builtIn = []rows{settingsRows, storeRows, agentRows, modelsRows, sandboxRows, filesRows, searchRows, bridgeRows,
	contextRows, compactRows, planningRows, jobsRows, subagentsRows, codeRows, mcpRows, hooksRows, fetchRows, presetsRows, packagesRows, rulesRows, rewindRows, tuiRows, serverRows, adaptersRows, driversRows,
	compatRows,
}
