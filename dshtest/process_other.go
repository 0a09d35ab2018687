//go:build !unix

package dshtest

import (
	"os"
	"os/exec"
)

func detach(*exec.Cmd) {}

func killGroup(p *os.Process) {
	_ = p.Kill() // it may just have ended
}
