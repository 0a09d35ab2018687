package launch

import (
	"context"
	"iter"

	"github.com/dsh/dsh/kernel"
)

// StdioService gives dsh's own standard streams to a TypeScript plugin that is
// the app. Whatever else a plugin prints goes to standard error.
var StdioService = kernel.Key[Stdio]{Name: "stdio"}

// Stdio is the process's standard input and output.
type Stdio interface {
	// Lines yields the lines of standard input, without their endings. Call it once.
	Lines(ctx context.Context) iter.Seq2[string, error]
	// Write prints text on standard output.
	Write(text string) error
}
