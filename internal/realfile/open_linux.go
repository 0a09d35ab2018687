package realfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openExact opens a path that has no link in it.
func openExact(path string, flags int) (*os.File, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	switch {
	case err == nil:
		return os.NewFile(uintptr(fd), path), nil
	case errors.Is(err, unix.EINTR):
		return openExact(path, flags)
	case errors.Is(err, unix.ELOOP):
		return nil, ErrChanged
	case errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EPERM): // before Linux 5.6, or filtered out
		return openThenVerify(path, flags)
	}
	return nil, &os.PathError{Op: "open", Path: path, Err: err}
}
