//go:build !linux

package hugeheap

// NextPage does nothing on this system.
func NextPage() {}
