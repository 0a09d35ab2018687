package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func (w *writer) sync() error {
	if err := syncData(w.file); err != nil {
		return err
	}
	w.naming.Wait()
	w.synced, w.dirty = w.written, false
	return nil
}

// syncNames syncs folders side by side with the file, so that their waits overlap.
func (w *writer) syncNames(dirs ...string) {
	for _, dir := range dirs {
		w.naming.Go(func() { syncDir(dir) })
	}
}

// dirsToSync lists dir and each folder above it that gains a name when dir is made.
func dirsToSync(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
		if _, err := os.Stat(parent); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return dirs
}

// syncDir makes a folder's names durable where the system can: Windows and
// some network file systems cannot, and need not.
func syncDir(dir string) {
	if file, err := os.Open(dir); err == nil {
		_ = errors.Join(file.Sync(), file.Close())
	}
}
