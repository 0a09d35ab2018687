package confine

import (
	"os"
	"time"
)

// LastChange returns when a file last changed; zero if there is no such file.
func LastChange(path string) (id uint64, at time.Time) {
	if info, err := os.Lstat(path); err == nil {
		at = info.ModTime()
	}
	return 0, at
}

// Unread returns 0: a read from a pipe is never cut short on Windows.
func Unread(*os.File) int64 { return 0 }
