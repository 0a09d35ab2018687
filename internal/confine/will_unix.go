//go:build unix

package confine

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dsh/dsh/internal/resident"
)

// revokeDelay lets the revocations of many commands share one message.
const revokeDelay = 100 * time.Millisecond

// revoke tells the helper, soon, to drop the will of a spawn request.
func (h *helper) revoke(id uint32) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.revoked = append(h.revoked, strconv.Itoa(int(id))); len(h.revoked) == 1 {
		time.AfterFunc(revokeDelay, h.sendRevoked)
	}
}

func (h *helper) sendRevoked() {
	h.mu.Lock()
	ids := h.revoked
	h.revoked = nil
	h.mu.Unlock()
	if len(ids) > 0 {
		_ = h.send(message{op: opRevoke, lists: [][]string{ids}}) // a helper that is gone has no wills
	}
}

func (s *server) revoke(ids []string) {
	for _, text := range ids {
		id, _ := strconv.Atoi(text)
		delete(s.wills, uint32(id))
	}
}

// executeWills runs each will that stands, once no command is left to undo its work.
func (s *server) executeWills() {
	self, err := resident.Executable()
	if len(s.wills) == 0 || err != nil {
		return
	}
	s.jail.vacate()
	for _, id := range slices.Sorted(maps.Keys(s.wills)) {
		pid, err := syscall.ForkExec(self, s.wills[id], &syscall.ProcAttr{Dir: "/"})
		for waiting := err == nil; waiting; waiting = errors.Is(err, unix.EINTR) {
			_, err = unix.Wait4(pid, nil, 0, nil)
		}
	}
}
