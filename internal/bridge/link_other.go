//go:build !unix

package bridge

import "io"

// eagerWriter writes nothing, as any write to a pipe here may wait.
func eagerWriter(io.Writer) func([]byte) int { return func([]byte) int { return 0 } }
