package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dsh/dsh/internal/confine"
)

// reviewLimit is how long a command may run before what appeared meanwhile is
// more likely the user's work than its own.
const reviewLimit = 10 * time.Minute

// coarsestTick is how far behind the clock a file system's times may be.
const coarsestTick = 2 * time.Second

// review sets aside what a command created that would run outside the sandbox.
// A mount can't guard a file that doesn't exist, and nothing forbids one name
// in a writable folder. Nothing is deleted.
func (p *places) review(root string, before layout, started time.Time) (setAside []string) {
	brief := time.Since(started) < reviewLimit
	move := func(path string) {
		if err := setFileAside(before.writable, path); err == nil {
			setAside = append(setAside, path)
		}
	}
	for _, path := range before.unborn {
		if (brief || filepath.Base(path) == "commondir") && exists(path) {
			move(path)
		}
	}
	if !brief || len(before.writable) == 0 {
		return setAside
	}
	for _, dir := range p.survey(root).gitDirs {
		if slices.Contains(before.gitDirs, dir) {
			continue
		}
		for _, path := range activeFiles(dir) {
			if _, changed := confine.LastChange(path); changed.Before(started.Add(-coarsestTick)) {
				continue // old, and only now within the scan's reach
			}
			text := readSmall(path)
			move(path)
			if strings.HasPrefix(filepath.Base(path), "config") && filepath.Dir(path) == dir {
				_ = restore(before.writable, path, plainConfig(text)) // without it git runs nothing either
			}
		}
	}
	return setAside
}

// activeFiles lists the files of a git folder that could make git run something.
func activeFiles(dir string) (paths []string) {
	for _, config := range under(dir, "config config.worktree") {
		if info, err := os.Lstat(config); err == nil {
			if text := readSmall(config); !info.Mode().IsRegular() || info.Size() != int64(len(plainConfig(text))) {
				paths = append(paths, config)
			}
		}
	}
	if common := filepath.Join(dir, "commondir"); exists(common) && filepath.Base(filepath.Dir(dir)) != "worktrees" {
		paths = append(paths, common)
	}
	hooks := filepath.Join(dir, "hooks")
	if _, err := os.Readlink(hooks); err == nil {
		return append(paths, hooks)
	}
	entries, _ := os.ReadDir(hooks)
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), ".") { // no hook's name has a dot; every sample's has
			paths = append(paths, filepath.Join(hooks, entry.Name()))
		}
	}
	return paths
}

// inRoot runs change on a path within the writable folder that holds it, so
// that a link which a command swaps in can't lead the change out.
func inRoot(writable []string, path string, change func(root *os.Root, name string) error) error {
	length := nearest(filepath.Dir(path), writable)
	if length == 0 {
		return errors.ErrUnsupported
	}
	root, err := os.OpenRoot(path[:length])
	if err != nil {
		return err
	}
	defer root.Close()
	return change(root, strings.TrimPrefix(path[length:], string(filepath.Separator)))
}

func setFileAside(writable []string, path string) error {
	return inRoot(writable, path, func(root *os.Root, name string) error {
		suffix := ".blocked"
		for n := 2; exists(path + suffix); n++ {
			suffix = fmt.Sprint(".blocked", n)
		}
		err := root.Rename(name, name+suffix)
		if errors.Is(err, os.ErrPermission) && root.Chmod(filepath.Dir(name), 0o755) == nil {
			err = root.Rename(name, name+suffix)
		}
		return err
	})
}

func restore(writable []string, path, text string) error {
	return inRoot(writable, path, func(root *os.Root, name string) error {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString(text)
		return errors.Join(err, file.Close())
	})
}
