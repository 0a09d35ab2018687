package realfile

import "golang.org/x/sys/unix"

// readQuickly takes three system calls. It leaves the access time alone, which
// would cost a write to the disk for each file, and so fails on another user's.
func readQuickly(path string, buffer []byte) (int, error) {
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_NOATIME
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return 0, err
	}
	n, err := unix.Pread(fd, buffer, 0) // a FIFO or a folder refuses it
	_ = unix.Close(fd)
	return n, err
}
