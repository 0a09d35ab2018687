package hugeheap

import (
	"syscall"
	"unsafe"
)

const (
	hugePage = 2 << 20
	// Go gives an object of this size pages of its own, at the heap's end.
	probe = 128 << 10
)

// skipped is never touched, so it takes no memory, and the first collection frees it.
var skipped []byte

func init() { NextPage() }

// NextPage moves the heap's end into a new huge page, where the system allows one.
// Whoever sets GOGC, as the sandbox does for its helper, has other plans for the heap.
func NextPage() {
	if _, tuned := syscall.Getenv("GOGC"); tuned {
		return
	}
	skipped = make([]byte, probe)
	end := uintptr(unsafe.Pointer(&skipped[0])) + probe
	gap := -end % hugePage
	// Reaching into the page has the runtime map it, which would undo earlier advice.
	skipped = make([]byte, gap+probe)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, end+gap, hugePage, syscall.MADV_HUGEPAGE)
	skipped = nil
}
