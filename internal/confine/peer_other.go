//go:build !linux

package confine

import "net/netip"

// PeerOf can tell only on Linux.
func PeerOf(_, _ netip.AddrPort) Peer { return Unseen }
