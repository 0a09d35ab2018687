package livefile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// alertFor is how long polls keep their pace after the start or a change. So a
	// short run opens no watcher, whose closing would take it milliseconds.
	alertFor = 2 * time.Second
	// dozeFor bounds the wait for a change that the system does not report, as on a network drive.
	dozeFor = 10 * time.Second
)

// alarm is shared, as a user may have only so many watchers.
var alarm struct {
	sync.Mutex
	stirred time.Time
	rings   chan struct{}
	watcher *fsnotify.Watcher
	watched map[string]bool
}

// Pause waits between two looks at some absolute paths: for every, and once
// nothing has changed for a while, until one of them may have. So an idle
// process sleeps. It reports false if ctx has ended.
func Pause(ctx context.Context, every time.Duration, paths ...string) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(every):
	}
	if rings := arm(paths); rings != nil {
		select {
		case <-ctx.Done():
		case <-rings:
		case <-time.After(dozeFor):
		}
	}
	return ctx.Err() == nil
}

// arm returns what to wait on, or nil if the caller should look now.
func arm(paths []string) <-chan struct{} {
	alarm.Lock()
	defer alarm.Unlock()
	if alarm.rings == nil {
		stir()
	}
	if time.Since(alarm.stirred) < alertFor {
		return nil
	}
	rings := alarm.rings
	for _, path := range paths {
		if alarm.watched[path] {
			continue
		}
		rings = nil // it may have changed since the last look
		if watch(path) != nil {
			stir()
			break
		}
	}
	return rings
}

// watch covers a path and, if it is a link, its target, through the nearest folders that exist.
func watch(path string) (err error) {
	if alarm.watcher == nil {
		if alarm.watcher, err = fsnotify.NewWatcher(); err != nil {
			return err
		}
		go listen(alarm.watcher)
	}
	paths := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
		paths = append(paths, target)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		paths = append(paths, filepath.Join(path, "*")) // so that the folder itself is watched
	}
	for _, name := range paths {
		for err = fs.ErrNotExist; errors.Is(err, fs.ErrNotExist) && name != filepath.Dir(name); name = filepath.Dir(name) {
			alarm.watched[name], err = true, alarm.watcher.Add(filepath.Dir(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func listen(watcher *fsnotify.Watcher) {
	for {
		var event fsnotify.Event
		var lost error
		select {
		case event = <-watcher.Events:
		case lost = <-watcher.Errors:
		}
		go func() { // on Windows, Add waits for this goroutine with the lock held
			alarm.Lock()
			defer alarm.Unlock()
			if lost != nil || event.Has(fsnotify.Remove|fsnotify.Rename) || alarm.watched[event.Name] ||
				alarm.watched[filepath.Join(filepath.Dir(event.Name), "*")] {
				stir()
			}
		}()
	}
}

func stir() {
	if alarm.rings != nil {
		close(alarm.rings)
	}
	alarm.stirred, alarm.rings, alarm.watched = time.Now(), make(chan struct{}), map[string]bool{}
}
