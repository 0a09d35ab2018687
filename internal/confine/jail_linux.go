package confine

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A jail confines the helper's forking thread. Landlock domains and
// capabilities belong to a thread, so the other threads can still mount.
type jail struct {
	view *view // nil without namespaces
}

// enter confines the calling thread for good.
func (j *jail) enter(flags uint32, writable, sockets []string) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil || flags == 0 {
		return err
	}
	// No command may trace the helper, or use its descriptors through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	devices := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx"}
	if flags&setupNamespaces != 0 {
		// A caller's terminal stays reachable as /dev/stdout, and by no other name.
		terminals, _ := unix.Open("/dev/pts", unix.O_PATH|unix.O_CLOEXEC, 0)
		defer unix.Close(terminals)
		devices = []string{"/dev", fmt.Sprint("/proc/self/fd/", terminals)}
		var err error
		if j.view, err = newView(writable, flags&setupOffline != 0); err != nil {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if flags&setupLandlock != 0 {
		if err := landlock(append(devices, writable...), sockets); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
	}
	return dropCapabilities()
}

// guard makes sure that every guard is in place.
func (j *jail) guard(g Guards) error {
	if j.view == nil || j.view.holds(g) {
		return nil
	}
	done := make(chan error)
	go func() { done <- j.view.apply(g) }() // on a thread that may mount
	return <-done
}

// vacate ends the commands that [endDescendants] leaves to the kernel, and takes off the
// read-only mounts, as a later command's may cover what an earlier one created.
func (j *jail) vacate() {
	if j.view == nil || os.Getpid() != 1 {
		return
	}
	_ = unix.Kill(-1, unix.SIGKILL) // as its first process, the helper reaches only this namespace
	for err := error(nil); !errors.Is(err, unix.ECHILD); {
		_, err = unix.Wait4(-1, nil, 0, nil)
	}
	done := make(chan struct{})
	go func() { // on a thread that may unmount
		defer close(done)
		for g := range j.view.mounts {
			if g.kind == readOnly {
				_ = unix.Unmount(g.path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // the kernel may have dropped it
			}
		}
	}()
	<-done
}

func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		// EPERM: without CAP_SETPCAP the bounding set stays, but no_new_privs makes it idle.
		if unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) != nil {
			break
		}
	}
	var none [2]unix.CapUserData // empties the ambient set too
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func landlockABI() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, errno
	}
	return int(abi), nil
}

const (
	accessResolveUnix = 1 << 16
	accessFile        = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	accessDevices     = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	accessFolder      = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
)

// landlock restricts the calling thread alone, which go-landlock cannot do.
func landlock(writable, sockets []string) error {
	abi, err := landlockABI()
	if err != nil {
		return err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: accessFile | accessFolder | accessDevices | accessResolveUnix}
	for since, access := range map[int]uint64{2: unix.LANDLOCK_ACCESS_FS_REFER, 3: unix.LANDLOCK_ACCESS_FS_TRUNCATE, 9: accessResolveUnix} {
		if abi < since {
			attr.Handled_access_fs &^= access
		}
	}
	if abi >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for _, path := range writable {
		err = errors.Join(err, allow(ruleset, path, attr.Handled_access_fs&(accessFile|accessFolder)))
	}
	for _, path := range sockets {
		err = errors.Join(err, allow(ruleset, path, attr.Handled_access_fs&accessResolveUnix))
	}
	if err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		access &^= accessFolder
	}
	if err != nil || access == 0 {
		return nil // nothing to allow
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return nil
}
