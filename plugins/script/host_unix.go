//go:build unix

package script

import (
	"os"
	"os/exec"
	"syscall"
)

// connect gives the child three pipes of its own, beside its standard streams.
func connect(cmd *exec.Cmd) (p *pipes, err error) {
	p = new(pipes)
	if p.Out, _, err = p.open(false); err != nil {
		return nil, err
	}
	if p.In, _, err = p.open(true); err != nil {
		return nil, err
	}
	if p.Wake, _, err = p.open(false); err != nil {
		return nil, err
	}
	cmd.ExtraFiles, cmd.Args = p.theirs, append(cmd.Args, "3", "4", "fd:5")
	// In a group of its own Node misses the terminal's Ctrl-C, so plugins are unloaded in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	return p, nil
}

func killTree(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL) // the group may be empty by now
}
