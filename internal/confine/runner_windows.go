package confine

import (
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Scratch is empty: there is no private temporary folder on this system.
const Scratch = ""

// Mechanism names what confines commands here.
func Mechanism() string { return "none" }

// Runner starts processes. Its zero value is ready, and costs nothing until used.
type Runner struct {
	mu     sync.Mutex
	jobs   []windows.Handle // closing one, as our exit does, kills its processes
	closed bool
}

// Gaps lists the protections of a box that this machine can't enforce: all.
func (r *Runner) Gaps(box *Box) ([]Gap, error) {
	if box == nil {
		return nil, nil
	}
	return gaps(box, "dsh has no sandbox for Windows; it has one under WSL 2", Writes, Secrets, Git, Network), nil
}

// Start starts a process. It returns a [GapError] if the process is to be
// confined and the command does not accept that it won't be.
func (r *Runner) Start(c Command) (*Process, error) {
	if missing, _ := r.Gaps(c.Box); len(missing) > 0 && !c.AcceptGaps {
		return nil, GapError(missing)
	}
	job, err := r.newJob()
	if err != nil {
		return nil, err
	}
	for i, file := range c.Files {
		if file == nil {
			if c.Files[i], err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
				return nil, err
			}
			defer c.Files[i].Close()
		}
	}
	child, err := os.StartProcess(c.Path, c.Argv, &os.ProcAttr{Dir: c.Dir, Env: c.Env, Files: c.Files[:], Sys: &syscall.SysProcAttr{HideWindow: true}})
	if err != nil {
		return nil, err
	}
	_ = child.WithHandle(func(handle uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	if err != nil {
		_ = child.Kill()
		return nil, err
	}
	p := &Process{Pid: child.Pid, done: make(chan struct{})}
	p.signal = func(syscall.Signal) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !r.closed {
			_ = windows.TerminateJobObject(job, 1)
		}
	}
	go func() {
		state, _ := child.Wait()
		p.finish(Exit{Code: state.ExitCode()})
	}()
	return p, nil
}

func (r *Runner) newJob() (windows.Handle, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return 0, errClosed
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	r.jobs = append(r.jobs, job)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return job, err
}

// Close kills every process that was started, with its descendants.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, job := range r.jobs {
		_ = windows.CloseHandle(job)
	}
	r.jobs, r.closed = nil, true
}
