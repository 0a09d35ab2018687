package confine

// Peer says who holds the other end of a TCP connection.
type Peer int

const (
	// Unseen is a peer on another machine, of another user or otherwise out of
	// sight. A confined command that hides its socket looks like this too.
	Unseen Peer = iota
	// Free is a process of this machine that is in no sandbox.
	Free
	// Confined is a command in the sandbox of any dsh, or a socket that nobody
	// holds any more and that may have been one's.
	Confined
)
