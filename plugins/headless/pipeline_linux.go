package headless

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// inPipeline reports whether input is some program's standard output. A caller
// that merely leaves the pipe open holds its end under another number.
func inPipeline(input *os.File) bool {
	info, err := input.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	pipe, err := os.Readlink(fmt.Sprint("/proc/self/fd/", input.Fd()))
	outputs, _ := filepath.Glob("/proc/[0-9]*/fd/[12]")
	return err == nil && slices.ContainsFunc(outputs, func(output string) bool {
		target, _ := os.Readlink(output)
		return target == pipe
	})
}
