// Package drafts sees to it that a temporary file does not outlast the process
// that made it by more than the next start, however that process ended.
//
// A process lists each draft, before it makes it, in a file that it holds
// locked. A list that nobody holds is that of a process that was killed.
package drafts

import (
	"crypto/rand"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	// start leaves out the byte that a lock covers on Windows.
	start = 1
	// reuseFrom is the length from which a list is begun anew, once its drafts are gone.
	reuseFrom = 64 << 10
)

// own is the process's list.
var own struct {
	sync.Mutex
	dir  string
	lock *flock.Flock
	file *os.File
	end  int64
	open int // drafts that may exist
}

// ListIn has drafts listed in dir until stop. Nothing is made before the first.
func ListIn(dir string) (stop func()) {
	own.Lock()
	defer own.Unlock()
	own.dir = dir
	return func() {
		own.Lock()
		defer own.Unlock()
		// With a draft under way, the list is left as a kill would leave it.
		if own.dir = ""; own.file != nil && own.open == 0 {
			_, _, _ = own.file.Close(), own.lock.Close(), os.Remove(own.file.Name()) // or else the next start removes it
			own.file = nil
		}
	}
}

// Note lists a draft, whose name ends in .tmp and is never used again. Call done
// when it has been renamed or removed. A list that cannot be written stops no change.
func Note(path string) (done func()) {
	own.Lock()
	defer own.Unlock()
	if own.dir == "" || own.file == nil && !begin() {
		return func() {}
	}
	if own.open == 0 && own.end > reuseFrom && own.file.Truncate(start) == nil {
		own.end = start
	}
	if n, err := own.file.WriteAt([]byte(path+"\x00"), own.end); err == nil {
		own.end += int64(n)
	}
	own.open++
	return sync.OnceFunc(func() {
		own.Lock()
		defer own.Unlock()
		own.open--
	})
}

func begin() bool {
	path := filepath.Join(own.dir, rand.Text())
	lock := flock.New(path)
	if os.MkdirAll(own.dir, 0o700) != nil || lock.Lock() != nil {
		return false
	}
	// This fails if a sweep took the list before it was locked, and the next draft tries again.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		_ = lock.Close()
		return false
	}
	own.lock, own.file, own.end = lock, file, start
	return true
}

// Sweep removes the drafts that killed processes have listed in dir, and their lists.
func Sweep(dir string) {
	lists, _ := os.ReadDir(dir) // there may never have been one
	for _, list := range lists {
		path := filepath.Join(dir, list.Name())
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); !free {
			continue
		}
		removeListed(path)
		// Under the lock, for begin's sake, except on Windows, which removes no open file.
		err := os.Remove(path)
		if _ = lock.Close(); err != nil {
			_ = os.Remove(path) // or else the next start does
		}
	}
}

func removeListed(list string) {
	file, err := os.Open(list)
	if err != nil {
		return
	}
	defer file.Close()
	paths, _ := io.ReadAll(io.NewSectionReader(file, start, math.MaxInt32)) // a part is of use too
	for path := range strings.SplitAfterSeq(string(paths), "\x00") {
		if strings.HasSuffix(path, ".tmp\x00") && filepath.IsAbs(path) {
			_ = os.Remove(strings.TrimSuffix(path, "\x00")) // most were renamed long ago
		}
	}
}
