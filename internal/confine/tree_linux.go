package confine

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// remember has nothing to do here: orphans come back to the helper.
func remember(int) {}

// signalTree signals a command's group, its session and their descendants, as
// `timeout`, job control and `setsid` all leave the group.
func signalTree(leader int, signal syscall.Signal) {
	members := descendants(leader)
	_ = unix.Kill(-leader, signal)
	for _, p := range members {
		if p.group != leader {
			_ = unix.Kill(p.pid, signal)
		}
	}
}

// endDescendants kills all that the helper has started, however detached.
func endDescendants() {
	if os.Getpid() == 1 {
		return // the kernel does it when the helper exits
	}
	// The rounds catch processes that were forked meanwhile.
	for range 200 {
		if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); err != nil {
			return
		}
		for _, p := range descendants(os.Getpid()) {
			if p.pid != os.Getpid() {
				_ = unix.Kill(p.pid, unix.SIGKILL)
			}
		}
		time.Sleep(time.Millisecond)
	}
}

type process struct{ pid, parent, group, session int }

// descendants lists the members of a session and all that descend from them.
func descendants(session int) (found []process) {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil // this /proc numbers another namespace's processes
	}
	entries, _ := os.ReadDir("/proc")
	children := map[int][]process{}
	for _, entry := range entries {
		p, ok := readProcess(entry.Name())
		if ok && p.session == session {
			found = append(found, p)
		} else if ok {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func readProcess(name string) (p process, ok bool) {
	var err error
	if p.pid, err = strconv.Atoi(name); err != nil {
		return p, false
	}
	stat, _ := os.ReadFile("/proc/" + name + "/stat")
	var state string
	_, err = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group, &p.session)
	return p, err == nil
}

const fionread = unix.TIOCINQ
