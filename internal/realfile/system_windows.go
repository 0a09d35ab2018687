package realfile

import (
	"io/fs"
	"os"
	"syscall"
)

func openExact(path string, flags int) (*os.File, error) { return openThenVerify(path, flags) }

// impersonate reports whether staged can take the place of old. Access lists come from the folder.
func impersonate(_, old *os.File, _ fs.FileInfo) bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(old.Fd()), &info) == nil && info.NumberOfLinks <= 1
}

// linkless is false, as this system has no quick way to tell.
func linkless(string) bool { return false }
