package loader

import (
	"context"
	"time"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/livefile"
)

// The few files of a configuration are polled. That costs nothing at start or
// exit, where closing an inotify descriptor takes milliseconds, and it follows
// links, editors' renames, folders that don't exist yet and network drives alike.
// The polls stop while nothing changes: see [livefile.Pause].
const (
	pollEvery = 75 * time.Millisecond
	quietFor  = 25 * time.Millisecond // lets an editor finish writing
	// emptyFor is longer, as a file caught empty would be a valid one without its policies.
	emptyFor = 250 * time.Millisecond
)

// fileSet holds the files that the layers came from, as they were last seen.
type fileSet map[string]*livefile.File

func (s fileSet) add(path string) {
	s[path] = &livefile.File{Path: path, Settle: emptyFor}
	s[path].Look()
}

// changedFile looks at every file again and returns one that has changed, or "".
func (l *Loader) changedFile() (path string) {
	l.main.mu.Lock()
	defer l.main.mu.Unlock()
	for _, file := range *l.files.Load() {
		if _, changed := file.Look(); changed {
			path = file.Path
		}
	}
	return path
}

// Watch applies each saved change of the configuration's files until the rows unload.
func (l *Loader) Watch() {
	l.main.c.Go(func(ctx context.Context) {
		for livefile.Pause(ctx, pollEvery, l.Files()...) {
			file := l.changedFile()
			if file == "" {
				continue
			}
			for sleep(ctx, quietFor) && l.changedFile() != "" {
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
