//go:build linux || darwin

package realfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// impersonate gives staged the owner, extended attributes and mode of old, and
// reports whether it can now take its place. It never can if old has other names.
func impersonate(staged, old *os.File, info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	// In this order: a new owner clears set-id bits, and an access list changes the mode.
	return stat.Nlink <= 1 &&
		staged.Chown(int(stat.Uid), int(stat.Gid)) == nil &&
		copyAttributes(int(staged.Fd()), int(old.Fd())) == nil &&
		staged.Chmod(info.Mode()) == nil
}

func copyAttributes(to, from int) error {
	wanted, err := attributes(from)
	if err != nil {
		return err
	}
	inherited, err := attributes(to)
	for name := range inherited {
		if _, keep := wanted[name]; !keep {
			err = errors.Join(err, unix.Fremovexattr(to, name))
		}
	}
	for name, value := range wanted {
		if has, ok := inherited[name]; !ok || !bytes.Equal(has, value) {
			err = errors.Join(err, unix.Fsetxattr(to, name, value, 0))
		}
	}
	return err
}

func attributes(fd int) (map[string][]byte, error) {
	names, err := sized(func(buffer []byte) (int, error) { return unix.Flistxattr(fd, buffer) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	values := map[string][]byte{}
	for name := range strings.SplitSeq(string(names), "\x00") {
		// The kernel takes capabilities from a file that is written to, and so do we.
		if err == nil && name != "" && name != "security.capability" {
			values[name], err = sized(func(buffer []byte) (int, error) { return unix.Fgetxattr(fd, name, buffer) })
		}
	}
	return values, err
}

// sized asks a call for its size, and then for its data.
func sized(call func([]byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buffer := make([]byte, n)
	if n, err = call(buffer); err != nil {
		return nil, err
	}
	return buffer[:n], nil
}
