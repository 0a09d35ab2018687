package confine

import (
	"syscall"
	"time"
)

// Process is a started command.
type Process struct {
	// Pid is the process's id as it and the other commands of its sandbox see it.
	Pid int

	id         uint32 // of the request that started it
	signal     func(syscall.Signal)
	revoke     func()
	done       chan struct{}
	exit       Exit
	othersLeft bool
}

// Done is closed when the process has ended. Its descendants may live on.
func (p *Process) Done() <-chan struct{} { return p.done }

// OthersLeft waits for the process, and reports whether anything else was still
// running in its sandbox when it ended.
func (p *Process) OthersLeft() bool {
	<-p.done
	return p.othersLeft
}

// Wait returns how the process ended.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

// Terminate asks the process and its descendants to end, and kills those that
// remain after the grace period. It does not wait.
func (p *Process) Terminate(grace time.Duration) {
	p.signal(syscall.SIGTERM)
	time.AfterFunc(grace, func() { p.signal(syscall.SIGKILL) })
}

// RevokeWill says that [Command.Will] is no longer needed.
func (p *Process) RevokeWill() {
	if p.revoke != nil {
		p.revoke()
	}
}

func (p *Process) finish(exit Exit) {
	p.exit = exit
	close(p.done)
}
