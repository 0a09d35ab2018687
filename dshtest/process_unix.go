//go:build unix

package dshtest

import (
	"os"
	"os/exec"
	"syscall"
)

// detach gives the process its own session, so that it cannot reach the
// terminal of whoever runs the tests.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func killGroup(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it may just have ended
}
