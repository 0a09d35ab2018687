package snapshot

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Sweep deletes from a store what was last used before oldest, and then the
// least recently used until the rest fits. It spares workspaces with an open
// record. What it cannot delete now, a later sweep does.
func Sweep(store string, maxBytes int64, oldest time.Time) {
	type file struct {
		dir string
		fs.FileInfo
	}
	var files []file
	var total int64
	workspaces, _ := os.ReadDir(store)
	for _, workspace := range workspaces {
		dir := filepath.Join(store, workspace.Name())
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && entry.Name() != lockName {
				files, total = append(files, file{dir, info}), total+info.Size()
			}
		}
	}
	slices.SortFunc(files, func(a, b file) int { return a.ModTime().Compare(b.ModTime()) })
	for _, f := range files {
		if total <= maxBytes && !f.ModTime().Before(oldest) {
			return
		}
		lock := flock.New(filepath.Join(f.dir, lockName))
		if free, _ := lock.TryLock(); free && os.Remove(filepath.Join(f.dir, f.Name())) == nil {
			total -= f.Size()
		}
		_ = lock.Close()
	}
}
