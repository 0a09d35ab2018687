//go:build unix

package confine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dsh/dsh/internal/resident"
)

const (
	helperName = "dsh-helper"
	helperFD   = 3
)

// A process that was started as a helper becomes one here and never reaches main.
// This package imports little, so the helper is spared the time and the memory
// that most of the binary's packages take to initialize.
func init() {
	if len(os.Args) != 1 || os.Args[0] != helperName {
		return
	}
	// The first thread stays out of the sandbox, so that Landlock keeps
	// commands from signalling the process.
	runtime.LockOSThread()
	unix.CloseOnExec(helperFD)
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	s := &server{
		wire:    wire{file: os.NewFile(helperFD, "control")},
		running: map[int]uint32{},
		wills:   map[uint32][]string{},
		forked:  make(chan struct{}, 1),
	}
	resident.Release()
	go s.serve()
	s.reap()
}

// A server is the helper's side of the socket.
type server struct {
	wire
	jail   jail
	forked chan struct{}
	wills  map[uint32][]string // by request id

	mu       sync.Mutex     // orders a process's start before its exit
	running  map[int]uint32 // process id to request id
	children bool
}

// serve answers requests on one thread, which commands inherit their limits from.
func (s *server) serve() {
	runtime.LockOSThread()
	for {
		m, err := s.next()
		if err != nil {
			s.mu.Lock()
			endDescendants()
			s.executeWills()
			os.Exit(0)
		}
		switch m.op {
		case opSetup:
			s.reply(m.id, 0, s.jail.enter(m.n, m.lists[0], m.lists[1]))
		case opSpawn:
			s.spawn(m)
		case opSignal:
			signalTree(int(m.n>>8), syscall.Signal(m.n&0xff))
		case opRevoke:
			s.revoke(m.lists[0])
		case opBusy:
			s.mu.Lock()
			s.reply(m.id, flagIf(s.children, 1), nil)
			s.mu.Unlock()
		}
	}
}

func (s *server) next() (message, error) {
	var head [4]byte
	var control [64]byte
	n, controlLen, _, _, err := unix.Recvmsg(helperFD, head[:], control[:], 0)
	switch {
	case errors.Is(err, unix.EINTR):
		return s.next()
	case err != nil || n == 0:
		return message{}, io.EOF
	}
	m, err := s.receive(head[:n])
	if parts, _ := unix.ParseSocketControlMessage(control[:controlLen]); len(parts) > 0 {
		m.fds, _ = unix.ParseUnixRights(&parts[0])
	}
	for _, fd := range m.fds {
		unix.CloseOnExec(fd) // in time: only this thread forks
	}
	return m, err
}

func (s *server) reply(id, n uint32, err error) {
	m := message{op: opReply, id: id, n: n}
	if err != nil {
		m.lists = [][]string{{err.Error()}}
	}
	_ = s.send(m) // if the socket is gone, serve notices
}

func (s *server) spawn(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := s.fork(m)
	for _, fd := range m.fds {
		unix.Close(fd)
	}
	if err == nil {
		s.running[pid], s.children = m.id, true
		remember(pid)
		select {
		case s.forked <- struct{}{}:
		default:
		}
	}
	s.reply(m.id, uint32(pid), err)
}

func (s *server) fork(m message) (int, error) {
	var c Command
	var place []string
	for i, list := range spawnLists(&c, &place) {
		*list = m.lists[i]
	}
	if err := s.jail.guard(c.Guards); err != nil {
		return 0, err
	}
	files, given := make([]uintptr, 3), m.fds
	for i := range files {
		if m.n&(1<<i) == 0 {
			// Opened here, it lies on a read-only mount and can't be chmod-ed through /proc.
			null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
			if err != nil {
				return 0, err
			}
			defer unix.Close(null)
			files[i] = uintptr(null)
		} else if len(given) == 0 {
			return 0, unix.EMFILE
		} else {
			files[i], given = uintptr(given[0]), given[1:]
		}
	}
	// Its own session keeps the process away from the user's terminal.
	sys := &syscall.SysProcAttr{Setsid: true, Setctty: m.n&spawnTerminal != 0}
	pid, err := syscall.ForkExec(place[0], c.Argv, &syscall.ProcAttr{Dir: place[1], Env: c.Env, Files: files, Sys: sys})
	if err != nil {
		return 0, fmt.Errorf("cannot run %s in %s: %w", place[0], place[1], err)
	}
	if len(c.Will) > 0 {
		s.wills[m.id] = c.Will
	}
	return pid, nil
}

// reap collects commands and the orphans that they leave.
func (s *server) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		s.mu.Lock()
		// Collect all that have ended before reporting any, to know if others are left.
		var exits []message
		for ; pid > 0; pid, err = unix.Wait4(-1, &status, unix.WNOHANG, nil) {
			if id, ok := s.running[pid]; ok {
				delete(s.running, pid)
				exits = append(exits, message{op: opExited, id: id, n: uint32(status)})
			}
		}
		childless := errors.Is(err, unix.ECHILD)
		for _, exit := range exits {
			exit.n |= flagIf(!childless, exitedBeforeOthers)
			_ = s.send(exit)
		}
		s.children = !childless || len(s.forked) > 0
		s.mu.Unlock()
		if childless {
			<-s.forked
		}
	}
}

func flagIf(condition bool, flag uint32) uint32 {
	if condition {
		return flag
	}
	return 0
}
