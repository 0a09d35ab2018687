package loader

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/dsh/dsh/core/launch"
)

// The few files of a configuration are polled. That costs nothing at start or
// exit, where closing an inotify descriptor takes milliseconds, and it follows
// links, editors' renames, folders that don't exist yet and network drives alike.
const (
	pollEvery = 75 * time.Millisecond
	quietFor  = 25 * time.Millisecond // lets an editor finish writing
)

// fileSet holds the state in which each file was last seen; nil is a missing file.
type fileSet map[string]fs.FileInfo

func (s fileSet) add(path string) { s[path] = stat(path) }

// refresh looks at every file again and returns one that has changed, or "".
func (s fileSet) refresh() (changed string) {
	for path, seen := range s {
		if now := stat(path); !sameState(seen, now) {
			s[path], changed = now, path
		}
	}
	return changed
}

func stat(path string) fs.FileInfo {
	info, _ := os.Stat(path) // a file that can't be seen counts as missing
	return info
}

func sameState(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode() && os.SameFile(a, b)
}

// Watch applies each saved change of the configuration's files until the rows unload.
func (l *Loader) Watch() {
	l.main.c.Go(func(ctx context.Context) {
		for sleep(ctx, pollEvery) {
			l.main.mu.Lock()
			files := maps.Clone(l.files)
			l.main.mu.Unlock()
			file := files.refresh()
			if file == "" {
				continue
			}
			for sleep(ctx, quietFor) && files.refresh() != "" {
				continue
			}
			if err := l.Reload(ctx); err != nil && ctx.Err() == nil {
				l.Log.Error("the change to " + file + " was not applied, and the old rows run on:\n" + err.Error())
				launch.ConfigFailed.Emit(l.host, launch.ConfigFailure{File: file, Error: err.Error()})
			}
		}
	})
}

func sleep(ctx context.Context, d time.Duration) (completed bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
