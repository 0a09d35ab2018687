package resident

import (
	"os"
	"runtime"
)

// Executable names the running program, on Linux even after an upgrade has replaced its file.
func Executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
