package realfile

import (
	"errors"
	"os"
	"strings"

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

// linkless reports, without a system call for each name, that no part of a path
// is a link. False means only that it could not tell.
func linkless(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT) && !strings.Contains(path, "..") // which may lead back to a link
}
