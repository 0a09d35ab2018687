// Package stack spares a goroutine that will go deep the cost of growing.
package stack

// This package imports nothing, so it is set up early, and the main goroutine goes through the others without growing.
func init() { Reserve() }

// Reserve gives the calling goroutine a stack of 32 KiB. Call it first: growing
// costs in proportion to the frames in use, and reads tables of the binary that
// are seldom in memory yet.
func Reserve() { frame(false) }

// frame is sized on entry, but its pages are never touched.
//
//go:noinline
func frame(fill bool) (last byte) {
	if fill {
		var room [24 << 10]byte
		return lastOf(room[:])
	}
	return 0
}

//go:noinline
func lastOf(room []byte) byte { return room[len(room)-1] }
