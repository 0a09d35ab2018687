package machine

import (
	"io"

	"github.com/dsh/dsh/kernel"
)

// Spill keeps output that is too long for the model, where its tools can read it.
var Spill = kernel.Key[SpillStore]{Name: "spillStore"}

// SpillStore makes private files that are removed after a few days.
type SpillStore interface {
	// Create makes a new file whose name ends in name.
	//
	//dsh:goonly
	Create(name string) (file io.WriteCloser, path string, err error)
	// Save stores text in a new file and returns its path.
	Save(name, text string) (string, error)
}
