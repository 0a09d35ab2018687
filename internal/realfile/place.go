package realfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dsh/dsh/internal/drafts"
)

// In runs work on the folder of path, which has no link on the way to it.
func In(path string, work func(folder *os.Root, name string) error) error {
	folder, err := pinFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return work(folder, filepath.Base(path))
}

// Place puts a file at path in one step, instead of whatever file or link is
// there, making missing folders. With [fs.ModeSymlink] it is a link to data.
// A kill may leave the [DraftName] of id beside it.
func Place(path string, data []byte, mode fs.FileMode, id uint64) error {
	folder, err := makeFolder(filepath.Dir(path), anyFolder)
	if err != nil {
		return err
	}
	defer folder.Close()
	name, staged := filepath.Base(path), DraftName(id)
	defer drafts.Note(filepath.Join(folder.Name(), staged))()
	if mode&fs.ModeSymlink != 0 {
		err = folder.Symlink(string(data), staged)
	} else {
		err = stageLike(folder, staged, path, data, mode)
	}
	if err == nil {
		err = folder.Rename(staged, name)
	}
	if err != nil {
		_ = folder.Remove(staged) // the first error is the one to report
	}
	return err
}

// stageLike gives the draft the owner and attributes of the file at path, where it can.
func stageLike(folder *os.Root, name, path string, data []byte, mode fs.FileMode) error {
	draft, err := stageAs(folder, name, data, 0o600)
	if err != nil {
		return err
	}
	defer draft.gone() // Place has listed it too
	if old, info, err := Open(path); err == nil {
		impersonate(draft.File, old, info)
		_ = old.Close()
	}
	err = draft.Chmod(mode)
	if errors.Is(err, errors.ErrUnsupported) {
		err = nil // this file system has no modes
	}
	return cmp.Or(err, draft.Sync(), draft.Close())
}

// MakeFolder makes a folder and those above it, unless they are there.
func MakeFolder(path string) error {
	folder, err := makeFolder(path, anyFolder)
	if err != nil {
		return err
	}
	return folder.Close()
}

func anyFolder(string) error { return nil }
