package snapshot

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/dsh/dsh/internal/realfile"
)

type restorer struct {
	view
	Changes
	id      ID
	planned Tree
	// failed holds paths by the reason.
	failed map[string][]string
	left   map[string]bool
	// refused says that the system failed a step.
	refused bool
}

// run opens folders, clears what is in the way from the bottom up, builds from the top down, and closes folders again.
func (r *restorer) run() (notes []string) {
	r.failed, r.left = map[string][]string{}, map[string]bool{}
	down := slices.Sorted(maps.Keys(r.After))
	up := slices.Clone(down)
	slices.Reverse(up)
	r.each(down, r.open)
	r.each(up, r.clear)
	r.each(down, r.build)
	clear(r.left)
	r.each(up, r.shut)
	for _, reason := range slices.Sorted(maps.Keys(r.failed)) {
		notes = append(notes, "Left, as "+reason+": "+Some(r.failed[reason])+".")
	}
	return notes
}

func (r *restorer) each(paths []string, step func(path string, now, wanted State) error) {
	for _, path := range paths {
		if r.left[path] {
			continue
		}
		if err := step(path, r.Before[path], r.After[path]); err != nil {
			if _, system := errors.AsType[syscall.Errno](err); system && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				r.refused = true
			}
			for errors.Unwrap(err) != nil {
				err = errors.Unwrap(err) // the cause, without the path
			}
			r.left[path], r.failed[err.Error()] = true, append(r.failed[err.Error()], path)
		}
	}
}

func (r *restorer) open(path string, now, _ State) error {
	if now.Kind != Folder || now.Mode&0o700 == 0o700 {
		return nil
	}
	return r.chmod(path, now.Mode|0o700)
}

// unchanged makes sure, as late as can be, that what is overwritten is what was planned and kept.
func (r *restorer) unchanged(path string, now State) error {
	if !now.Same(r.planned[path]) || !r.look(path, Tree{}).looksLike(now) {
		return realfile.ErrChanged
	}
	return nil
}

var errNotEmpty = errors.New("it holds other files")

func (r *restorer) clear(path string, now, wanted State) error {
	if now.Kind == Absent || wanted.Kind != Absent && (now.Kind == Folder) == (wanted.Kind == Folder) {
		return nil
	}
	if now.HasContent() {
		if err := r.unchanged(path, now); err != nil {
			return err
		}
	} else if r.look(path, Tree{}).Kind != Folder {
		return realfile.ErrChanged
	}
	err := r.in(path, (*os.Root).Remove)
	if errors.Is(err, fs.ErrExist) {
		return errNotEmpty
	}
	return err
}

func (r *restorer) build(path string, now, wanted State) error {
	abs := filepath.Clean(r.abs(path))
	if wanted.Kind == Folder && now.Kind != Folder {
		return realfile.MakeFolder(abs)
	} else if !wanted.HasContent() {
		return nil
	}
	content, err := r.unpack(wanted)
	if err != nil {
		return err
	}
	if now.HasContent() {
		err = r.unchanged(path, now)
	} else if r.look(path, Tree{}).Kind != Absent {
		err = realfile.ErrChanged
	}
	if err != nil {
		return err
	}
	if wanted.Kind == Link {
		wanted.Mode = fs.ModeSymlink
	}
	if err = realfile.Place(abs, content, wanted.Mode, uint64(r.id)); errors.Is(err, realfile.ErrChanged) {
		return errLinked
	}
	return err
}

var errLinked = errors.New("a link has taken the place of its folder")

func (r *restorer) shut(path string, now, wanted State) error {
	if wanted.Kind != Folder {
		wanted = now // a folder that could not be removed
	}
	if state := r.look(path, Tree{}); wanted.Kind == Folder && state.Kind == Folder && state.Mode != wanted.Mode {
		return r.chmod(path, wanted.Mode)
	}
	return nil
}

func (r *restorer) chmod(path string, mode fs.FileMode) error {
	return r.in(path, func(folder *os.Root, name string) error {
		info, err := folder.Lstat(name)
		if err != nil || !info.IsDir() {
			return realfile.ErrChanged
		}
		return folder.Chmod(name, mode|info.Mode()&(fs.ModeSetgid|fs.ModeSticky))
	})
}
