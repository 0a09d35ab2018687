package confine

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Scratch is a folder that every confined command may write, even with nothing
// else writable. It is in memory and ends with its sandbox.
const Scratch = "/dev/shm"

// Mechanism names what confines commands here.
func Mechanism() string {
	if abi, err := landlockABI(); err == nil {
		return fmt.Sprintf("namespaces and Landlock (version %d)", abi)
	}
	return "namespaces"
}

func wrap(c Command, _ []Gap) Command { return c }

// helperFor starts the most confining helper that the kernel allows.
func helperFor(box *Box) (*helper, error) {
	if box == nil {
		return plainHelper()
	}
	_, noLandlock := landlockABI()
	flags := flagIf(noLandlock == nil, setupLandlock) | flagIf(box.Offline, setupOffline)
	h, noNamespaces := startHelper(namespaces(box, os.Geteuid() != 0), flags|setupNamespaces, box)
	if noNamespaces != nil && os.Geteuid() == 0 { // a container's root may lack CAP_SYS_ADMIN
		h, noNamespaces = startHelper(namespaces(box, true), flags|setupNamespaces, box)
	}
	if noNamespaces != nil {
		var err error
		if h, err = startHelper(&syscall.SysProcAttr{}, flags, box); err != nil {
			return nil, err
		}
		reason := fmt.Sprintf("user namespaces are unavailable (%v); a container's seccomp profile or AppArmor's restrict_unprivileged_userns may forbid them", noNamespaces)
		h.gaps = gaps(box, reason, Secrets, Git, Network)
	}
	if noLandlock != nil {
		h.gaps = append(h.gaps, gaps(box, fmt.Sprintf("the kernel has no Landlock (%v); it needs Linux 5.13 with landlock among its security modules", noLandlock), Writes)...)
	}
	return h, nil
}

func namespaces(box *Box, user bool) *syscall.SysProcAttr {
	sys := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC}
	if box.Offline {
		sys.Cloneflags |= unix.CLONE_NEWNET
	}
	if user {
		sys.Cloneflags |= unix.CLONE_NEWUSER
		sys.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		sys.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		// CAP_DAC_OVERRIDE, so that no chmod keeps a file from being guarded.
		sys.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	}
	return sys
}
