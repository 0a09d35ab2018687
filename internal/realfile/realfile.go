// Package realfile opens and changes files by their real paths.
//
// [Resolve] follows links once, so that the caller can judge the outcome.
// Nothing else but [OpenLinked] follows any: if a link has since taken the place of a file
// or folder on the way, the operation fails with [ErrChanged]. Only regular
// files are read or replaced, so a FIFO or a device never blocks a caller.
package realfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrChanged means that a path or its file is no longer what the caller saw.
var ErrChanged = errors.New("it was changed by something else just now")

// NotRegularError is the type of a file that is not a regular one.
type NotRegularError fs.FileMode

func (e NotRegularError) Error() string {
	switch mode := fs.FileMode(e); {
	case mode.IsDir():
		return "it is a folder"
	case mode&fs.ModeNamedPipe != 0:
		return "it is a FIFO, not a regular file"
	case mode&fs.ModeSocket != 0:
		return "it is a socket, not a regular file"
	case mode&fs.ModeDevice != 0:
		return "it is a device, not a regular file"
	}
	return "it is not a regular file"
}

// Some of the kernel's own files look regular, yet wait for data that may never come.
const readPatience = 2 * time.Second

// Open opens a regular file for reading.
func Open(path string) (*os.File, fs.FileInfo, error) { return openRegular(path, os.O_RDONLY) }

// OpenLinked is [Open] for a path that may lead anywhere.
func OpenLinked(path string) (*os.File, fs.FileInfo, error) {
	return openWith(os.Stat, func(path string, flags int) (*os.File, error) { return os.OpenFile(path, flags, 0) }, path, os.O_RDONLY)
}

func openRegular(path string, flags int) (*os.File, fs.FileInfo, error) {
	return openWith(os.Lstat, openExact, path, flags)
}

func openWith(stat func(string) (fs.FileInfo, error), open func(string, int) (*os.File, error), path string, flags int) (*os.File, fs.FileInfo, error) {
	// Look first: merely opening a device or a FIFO has effects.
	if _, err := regular(stat(path)); err != nil {
		return nil, nil, err
	}
	file, err := open(path, flags|syscall.O_NONBLOCK|syscall.O_NOCTTY)
	if err != nil {
		return nil, nil, err
	}
	info, err := regular(file.Stat())
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	_ = file.SetReadDeadline(time.Now().Add(readPatience)) // files on a disk have no deadlines
	return file, info, nil
}

func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, ErrChanged
	case !info.Mode().IsRegular():
		return nil, NotRegularError(info.Mode())
	}
	return info, nil
}

// ReadDir lists a folder, in no particular order.
func ReadDir(path string) ([]fs.DirEntry, error) {
	folder, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

func openFolder(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	return openExact(path, os.O_RDONLY|syscall.O_NONBLOCK)
}

// openThenVerify stands in for openExact where the system has no call that refuses links.
func openThenVerify(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil, err
	}
	resolved, _ := filepath.EvalSymlinks(path) // on failure, it differs
	if info, err := os.Lstat(path); err != nil || resolved != path || !isOpenAs(file, info) {
		_ = file.Close()
		return nil, ErrChanged
	}
	return file, nil
}

func isOpenAs(file *os.File, info fs.FileInfo) bool {
	opened, err := file.Stat()
	return err == nil && os.SameFile(opened, info)
}
