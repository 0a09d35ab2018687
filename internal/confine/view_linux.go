package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A view is the file system as confined commands see it: read-only (Landlock
// alone would allow chmod and chown) with the writable folders mounted on top,
// a /proc that shows only the sandbox, and a /dev without disks or terminals.
type view struct {
	writable []string       // sorted, so parents come first
	under    map[string]int // each writable folder as it was before it was mounted over
	blanks   int            // a folder with an unreadable "file" and "dir"
	mounts   map[guard]uint64
	veils    map[string]veil
}

// devices are the prefixes of the names in /dev that commands keep: the
// harmless ones, and accelerators.
var devices = []string{"null", "zero", "full", "random", "urandom", "nvidia", "dri", "kfd", "dxg", "accel"}

func newView(writable []string, offline bool) (*view, error) {
	v := &view{writable: slices.Sorted(slices.Values(writable)), under: map[string]int{}, mounts: map[guard]uint64{}, veils: map[string]veil{}}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return nil, fmt.Errorf("mount: %w", err)
	}
	trees := map[string]int{}
	for _, root := range v.writable {
		under, err := openPath(unix.AT_FDCWD, root)
		if err == nil {
			v.under[root] = under
			trees[root], err = cloneTree(under)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
	}
	if !slices.Contains(writable, "/") {
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return nil, fmt.Errorf("read-only root: %w", err)
		}
	}
	if err := v.mountDev(); err != nil {
		return nil, fmt.Errorf("/dev: %w", err)
	}
	for _, root := range v.writable {
		if Within(root, Scratch) {
			_ = os.MkdirAll(root, 0o700) // attach reports the failure
		}
		if root != "/" {
			if err := attach(trees[root], unix.AT_FDCWD, root); err != nil {
				return nil, fmt.Errorf("%s: %w", root, err)
			}
		}
	}
	// A container that masks parts of /proc allows no new one. The old one then
	// lists other processes, but their memory and environment stay closed.
	_ = unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	if offline {
		return v, raiseLoopback()
	}
	return v, nil
}

func (v *view) mountDev() error {
	entries, err := os.ReadDir("/dev")
	if err != nil {
		return err
	}
	host, err := openPath(unix.AT_FDCWD, "/dev")
	if err != nil {
		return err
	}
	defer unix.Close(host)
	if err := unix.Mount("tmpfs", "/dev", "tmpfs", unix.MS_NOSUID, "mode=755"); err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		kept := name == "tty" || slices.ContainsFunc(devices, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if kept && entry.Type()&os.ModeSymlink == 0 {
			err = errors.Join(err, makeMountPoint(unix.AT_FDCWD, "/dev/"+name, entry.IsDir()), bind(host, name, unix.AT_FDCWD, "/dev/"+name, false))
		}
	}
	for name, target := range map[string]string{"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"} {
		err = errors.Join(err, unix.Symlink(target, "/dev/"+name))
	}
	err = errors.Join(err,
		unix.Mkdir("/dev/pts", 0o755), unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620"),
		unix.Mkdir(Scratch, 0o755), unix.Mount("tmpfs", Scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"),
		unix.Mkdir("/dev/.blank", 0o700), unix.Mkdir("/dev/.blank/dir", 0), unix.Mknod("/dev/.blank/file", unix.S_IFREG, 0),
		unix.MountSetattr(unix.AT_FDCWD, "/dev", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	if err == nil {
		v.blanks, err = openPath(unix.AT_FDCWD, "/dev/.blank")
	}
	return err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// openPath follows no link, so a running command can't steer a mount elsewhere.
func openPath(dir int, path string) (int, error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(dir, filepath.Clean(path), how)
}

func cloneTree(fd int) (int, error) {
	return unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
}

// attach mounts a detached tree, and closes it.
func attach(tree, dir int, path string) error {
	defer unix.Close(tree)
	target, err := openPath(dir, path)
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// bind mounts one path on another. Mounts below the source keep their own flags.
func bind(fromDir int, from string, toDir int, to string, readOnly bool) error {
	source, err := openPath(fromDir, from)
	if err != nil {
		return err
	}
	defer unix.Close(source)
	tree, err := cloneTree(source)
	if err != nil {
		return err
	}
	if readOnly {
		if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			unix.Close(tree)
			return err
		}
	}
	return attach(tree, toDir, to)
}

func makeMountPoint(dir int, path string, folder bool) (err error) {
	if folder {
		err = unix.Mkdirat(dir, path, 0o755)
	} else {
		err = unix.Mknodat(dir, path, unix.S_IFREG|0o644, 0)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}
