package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncData leaves out the file's times, which reading it back does not need.
func syncData(file *os.File) error {
	for {
		switch err := unix.Fdatasync(int(file.Fd())); err {
		case nil:
			return nil
		case unix.EINTR:
		default:
			return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
}
