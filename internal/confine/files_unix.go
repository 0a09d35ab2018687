//go:build unix

package confine

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// LastChange returns a file's identity and when it last changed; zero if there
// is no such file. Unlike a modification time, a command can't forge it.
func LastChange(path string) (id uint64, at time.Time) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0, at
	}
	return stat.Ino, time.Unix(stat.Ctim.Unix())
}

// Unread returns the number of bytes that wait in a pipe.
func Unread(pipe *os.File) (n int64) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			waiting, _ := unix.IoctlGetInt(int(fd), fionread)
			n = int64(waiting)
		})
	}
	return n
}
