//go:build unix

package bridge

import (
	"io"
	"os"
	"syscall"
)

// eagerWriter writes what a pipe takes without waiting. That saves waking a
// goroutine, which costs more than the write.
func eagerWriter(to io.Writer) func([]byte) int {
	pipe, _ := to.(*os.File)
	raw, err := pipe.SyscallConn()
	return func(data []byte) (written int) {
		if err == nil {
			// Whatever is left, for any reason, is written in the ordinary way.
			_ = raw.Write(func(fd uintptr) bool {
				written, _ = syscall.Write(int(fd), data)
				return true
			})
		}
		return max(written, 0)
	}
}
