package realfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openExact opens a path that has no link in it.
func openExact(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|unix.O_NOFOLLOW_ANY, 0)
	if errors.Is(err, unix.ELOOP) {
		return nil, ErrChanged
	}
	return file, err
}

// linkless is false, as this system has no quick way to tell.
func linkless(string) bool { return false }
