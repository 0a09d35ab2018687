package headless

import (
	"os"
	"syscall"
)

// inPipeline reports whether we are a later command of a job. An interactive
// shell gives each job a process group, named after its first command.
func inPipeline(input *os.File) bool {
	info, err := input.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	parents, err := syscall.Getpgid(os.Getppid())
	return err == nil && syscall.Getpgrp() != os.Getpid() && syscall.Getpgrp() != parents
}
