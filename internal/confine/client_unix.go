//go:build unix

package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dsh/dsh/internal/resident"
)

var errHelperGone = errors.New("the process helper ended unexpectedly")

// A helper is our side of the socket to one helper process.
type helper struct {
	wire
	gaps []Gap
	gone chan struct{} // closed once the helper has ended

	mu      sync.Mutex
	lastID  uint32
	replies map[uint32]chan message
	running map[uint32]*Process // nil once the socket has closed
	revoked []string            // ids that the helper has yet to hear of
}

// startHelper starts a helper with the given attributes and has it set itself up.
func startHelper(sys *syscall.SysProcAttr, flags uint32, box *Box) (*helper, error) {
	self, err := resident.Executable()
	if err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
		err = unix.SetNonblock(pair[0], true)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "helper")
	sys.Setsid = true // so that it survives a kill of our group, to clean up
	pid, err := syscall.ForkExec(self, []string{helperName}, &syscall.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=2", "GOGC=25"},
		Files: []uintptr{^uintptr(0), ^uintptr(0), ^uintptr(0), uintptr(pair[1])},
		Sys:   sys,
	})
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, err
	}
	h := &helper{
		wire:    wire{file: ours},
		gone:    make(chan struct{}),
		replies: map[uint32]chan message{},
		running: map[uint32]*Process{},
	}
	go h.listen(pid)
	if _, err := h.call(message{op: opSetup, n: flags, lists: [][]string{box.Writable, box.Sockets}}, nil); err != nil {
		h.file.Close()
		return nil, err
	}
	return h, nil
}

func (h *helper) listen(pid int) {
	for {
		m, err := h.receive(nil)
		if err != nil {
			break
		}
		h.mu.Lock()
		if m.op == opExited {
			h.running[m.id].othersLeft = m.n&exitedBeforeOthers != 0
			h.running[m.id].finish(exitOf(unix.WaitStatus(m.n &^ exitedBeforeOthers)))
			delete(h.running, m.id)
		} else {
			if len(m.lists) > 0 {
				delete(h.running, m.id)
			}
			h.replies[m.id] <- m
			delete(h.replies, m.id)
		}
		h.mu.Unlock()
	}
	h.file.Close()
	h.mu.Lock()
	orphans := h.running
	h.running = nil
	h.mu.Unlock()
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, nil, 0, nil)
	}
	for _, p := range orphans {
		p.finish(Exit{Signal: "SIGKILL"})
	}
	close(h.gone)
}

// call sends a request and waits for the reply. A spawn's exit goes to p.
func (h *helper) call(m message, p *Process) (uint32, error) {
	reply := make(chan message, 1)
	h.mu.Lock()
	if h.running == nil {
		h.mu.Unlock()
		return 0, errHelperGone
	}
	h.lastID++
	m.id = h.lastID
	h.replies[m.id] = reply
	if p != nil {
		h.running[m.id], p.id = p, m.id
	}
	h.mu.Unlock()
	if err := h.send(m); err != nil {
		h.file.Close()
		return 0, fmt.Errorf("%w: %w", errHelperGone, err)
	}
	select {
	case r := <-reply:
		if len(r.lists) > 0 {
			return 0, errors.New(r.lists[0][0])
		}
		return r.n, nil
	case <-h.gone:
		return 0, errHelperGone
	}
}

func (h *helper) spawn(c Command) (*Process, error) {
	m := message{op: opSpawn, n: flagIf(c.Terminal, spawnTerminal)}
	for _, list := range spawnLists(&c, &[]string{c.Path, c.Dir}) {
		m.lists = append(m.lists, *list)
	}
	for i, file := range c.Files {
		if file != nil {
			m.n |= 1 << i
			m.fds = append(m.fds, int(file.Fd()))
		}
	}
	p := &Process{done: make(chan struct{})}
	pid, err := h.call(m, p)
	runtime.KeepAlive(c.Files)
	if err != nil {
		return nil, err
	}
	p.Pid, p.revoke = int(pid), func() { h.revoke(p.id) }
	p.signal = func(s syscall.Signal) { _ = h.send(message{op: opSignal, n: pid<<8 | uint32(s)}) }
	return p, nil
}

func (h *helper) alive() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.running != nil
}

func exitOf(status unix.WaitStatus) Exit {
	if !status.Signaled() {
		return Exit{Code: status.ExitStatus()}
	}
	if name := unix.SignalName(status.Signal()); name != "" {
		return Exit{Signal: name}
	}
	return Exit{Signal: fmt.Sprintf("SIG%d", status.Signal())}
}
