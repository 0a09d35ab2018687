// Package workspace tells plugins which folder the agent is about to work in.
package workspace

import "github.com/dsh/dsh/kernel"

var (
	// Service names the folder of the latest request.
	Service = kernel.Key[Workspace]{Name: "workspace"}
	// Changed gives the folder's path before the first request, and before any
	// request in another folder than the last. The request waits for its listeners.
	Changed = kernel.Parallel[string]{Name: "workspace:change"}
)

// Workspace is the folder of the latest request.
type Workspace interface {
	// Path is absolute, or "" before the first request.
	//
	//dsh:property
	Path() string
}
