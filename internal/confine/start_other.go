//go:build unix && !linux

package confine

import (
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Scratch is empty: there is no private temporary folder on this system.
const Scratch = ""

const seatbelt = "/usr/bin/sandbox-exec"

// Mechanism names what confines commands here.
func Mechanism() string {
	if runtime.GOOS == "darwin" {
		return "Seatbelt"
	}
	return "none"
}

// helperFor starts a plain helper: Seatbelt confines each command by itself.
func helperFor(box *Box) (*helper, error) {
	h, err := plainHelper()
	if err != nil || box == nil {
		return h, err
	}
	probe, err := h.spawn(wrap(Command{Path: "/usr/bin/true", Argv: []string{"true"}, Dir: "/", Box: box}, nil))
	if err != nil || probe.Wait() != (Exit{}) {
		h.gaps = gaps(box, seatbelt+" is missing or refuses to run, as it does inside another sandbox", Writes, Secrets, Git, Network)
	}
	return h, nil
}

func wrap(c Command, missing []Gap) Command {
	if c.Box != nil && len(missing) == 0 {
		c.Argv = slices.Concat([]string{seatbelt}, seatbeltArgs(c.Box, c.Guards), []string{"--", c.Path}, c.Argv[1:])
		c.Path = seatbelt
	}
	return c
}

// A jail has nothing to do here: Seatbelt confines commands, not the helper.
type jail struct{}

func (jail) enter(uint32, []string, []string) error { return nil }
func (jail) guard(Guards) error                     { return nil }
func (jail) vacate()                                {}

// groups are the process groups that may still have members. Only the serving
// thread uses it. Orphans don't come back to the helper here, so a process
// that leaves its group is out of reach.
var groups []int

func remember(leader int) {
	groups = append(slices.DeleteFunc(groups, func(group int) bool { return unix.Kill(-group, 0) != nil }), leader)
}

func signalTree(leader int, signal syscall.Signal) { _ = unix.Kill(-leader, signal) }

func endDescendants() {
	for _, group := range groups {
		signalTree(group, unix.SIGKILL)
	}
}

const fionread = 0x4004667f
