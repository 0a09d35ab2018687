package server

import "github.com/dsh/dsh/kernel"

// StartupService gives the command line of dsh web. Patches may read it as ctx.webStartup.
var StartupService = kernel.Key[*Startup]{Name: "webStartup"}

// Startup holds the flags that were given, which win over the rows' config.
type Startup struct {
	Host         string   `json:"host,omitzero"`
	Port         *int     `json:"port,omitzero"`
	TrustedHosts []string `json:"trustedHosts"`
	OpenBrowser  bool     `json:"openBrowser"`
}

// RuntimeService says how the running server can be reached.
var RuntimeService = kernel.Key[*Runtime]{Name: "webRuntime"}

// Runtime lists the names by which the server can be reached beside loopback.
type Runtime struct {
	TrustedHosts []string `json:"trustedHosts"`
	// LANAddresses is always empty, as dsh offers itself to no network unasked.
	LANAddresses []string `json:"lanAddresses"`
}
