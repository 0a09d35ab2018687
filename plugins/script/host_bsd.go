//go:build unix && !linux

package script

import "syscall"

// dieWithParent has nothing to ask of this kernel. Node ends when its pipes close.
func dieWithParent(*syscall.SysProcAttr) {}
