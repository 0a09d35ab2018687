package realfile

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dsh/dsh/internal/drafts"
)

// ErrReadOnly means that the file's mode lets nobody write it. Root heeds that too.
var ErrReadOnly = fmt.Errorf("it is read-only: %w", fs.ErrPermission)

// Create makes a file, which appears whole or not at all. If one has appeared
// meanwhile, the error is [ErrChanged]. Missing folders are made if mayMake allows each.
func Create(path string, data []byte, mayMake func(folder string) error) error {
	folder, err := makeFolder(filepath.Dir(path), mayMake)
	if err != nil {
		return err
	}
	defer folder.Close()
	draft, err := stage(folder, filepath.Base(path), data, 0o666)
	if err != nil {
		return err
	}
	defer draft.discard()
	if err := draft.Close(); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces anything.
	name := filepath.Base(path)
	if folder.Link(draft.name, name) == nil {
		return nil
	}
	if _, err := folder.Lstat(name); err == nil {
		return ErrChanged
	}
	return folder.Rename(draft.name, name) // this file system has no hard links
}

// Replace puts data in a file that holds old, or else fails with [ErrChanged].
// The file keeps its mode, owner, extended attributes and other names.
//
// A new file takes the old one's place in one step. Where that would lose one
// of those, or the folder forbids it, the old file is overwritten instead.
func Replace(path string, old, data []byte) error {
	file, info, err := openRegular(path, os.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Mode()&0o222 == 0 {
		return ErrReadOnly
	}
	folder, err := pinFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()

	// Even when it is not renamed, the draft is a whole copy to recover from after a crash.
	draft, err := stage(folder, filepath.Base(path), data, 0o600)
	swap := false
	if err == nil {
		defer draft.discard()
		swap = impersonate(draft.File, file, info)
		err = errors.Join(draft.Sync(), draft.Close())
	}
	if err != nil && !forbidden(err) {
		return err
	}
	// As late as can be, since syncing is slow.
	name := filepath.Base(path)
	if now, err := folder.Lstat(name); err != nil || !os.SameFile(now, info) || !holds(file, old) {
		return ErrChanged
	}
	if swap && err == nil {
		if err := folder.Rename(draft.name, name); !forbidden(err) {
			return err
		}
	}
	if err == nil {
		// From here on it may be the only whole copy, so it takes a name that every sweep leaves alone.
		if kept := DraftName(rand.Uint64()); folder.Rename(draft.name, kept) == nil {
			defer func() { _ = folder.Remove(kept) }()
		}
	}
	return overwrite(file, old, data)
}

// forbidden recognises a folder that cannot be changed, and a file that is a mount of its own.
func forbidden(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBUSY)
}

func holds(file *os.File, content []byte) bool {
	buffer := make([]byte, min(len(content)+1, 256<<10))
	for at := 0; ; at += len(buffer) {
		n, err := file.ReadAt(buffer, int64(at))
		if !bytes.HasPrefix(content[at:], buffer[:n]) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF) && at+n == len(content)
		}
	}
}

// overwritable is the part of a file that overwrite uses.
type overwritable interface {
	io.WriterAt
	Truncate(size int64) error
	Sync() error
}

// overwrite grows the file before it touches an old byte, so that a full disk
// stops it early, and puts the old bytes back after any failure.
func overwrite(file overwritable, old, data []byte) error {
	kept := min(len(old), len(data))
	if _, err := file.WriteAt(data[kept:], int64(kept)); err != nil {
		return errors.Join(err, file.Truncate(int64(len(old))))
	}
	fill := func(content []byte) error {
		if _, err := file.WriteAt(content, 0); err != nil {
			return err
		}
		return errors.Join(file.Truncate(int64(len(content))), file.Sync())
	}
	if err := fill(data); err != nil {
		if failure := fill(old); failure != nil {
			return fmt.Errorf("%v, and the old content could not be put back: %v", err, failure) //nolint:errorlint // callers report only a wrapped cause
		}
		return err
	}
	return nil
}

// A draft is new content beside its destination.
type draft struct {
	*os.File
	folder *os.Root
	name   string
	gone   func()
}

// stage makes a draft whose name begins with a hash of its destination's.
func stage(folder *os.Root, destination string, data []byte, mode fs.FileMode) (draft, error) {
	return stageAs(folder, DraftName(draftID(destination, rand.Uint32())), data, mode)
}

func draftID(destination string, serial uint32) uint64 {
	return uint64(crc32.ChecksumIEEE([]byte(destination)))<<32 | uint64(serial)
}

// Sweep removes what a [Create] or [Replace] of path left beside it when its process was killed.
func Sweep(path string) error {
	return In(path, func(folder *os.Root, name string) error {
		pattern := strings.TrimSuffix(DraftName(draftID(name, 0)), "00000000.tmp") + "????????.tmp"
		left, err := fs.Glob(folder.FS(), pattern)
		for _, draft := range left {
			err = errors.Join(err, folder.Remove(draft))
		}
		return err
	})
}

// DraftName is the name that new content has until it is whole.
func DraftName(id uint64) string { return fmt.Sprintf(".dsh-%016x.tmp", id) }

func stageAs(folder *os.Root, name string, data []byte, mode fs.FileMode) (draft, error) {
	gone := drafts.Note(filepath.Join(folder.Name(), name))
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		gone()
		return draft{}, err
	}
	d := draft{file, folder, name, gone}
	if _, err = file.Write(data); err != nil {
		d.discard()
	}
	return d, err
}

// discard does no harm after the draft has been closed or renamed.
func (d draft) discard() {
	_ = d.Close()
	_ = d.folder.Remove(d.name)
	d.gone()
}

// pinFolder holds on to a folder, whatever then happens to its path.
func pinFolder(path string) (*os.Root, error) {
	exact, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	defer exact.Close()
	root, err := os.OpenRoot(path + separator) // with the separator, only a folder opens
	if err != nil {
		return nil, err
	}
	if info, err := root.Stat("."); err != nil || !isOpenAs(exact, info) {
		_ = root.Close()
		return nil, ErrChanged
	}
	return root, nil
}

func makeFolder(path string, mayMake func(string) error) (*os.Root, error) {
	folder, err := pinFolder(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return folder, err
	}
	if err := mayMake(path); err != nil {
		return nil, err
	}
	parent, err := makeFolder(filepath.Dir(path), mayMake)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := parent.Mkdir(filepath.Base(path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return pinFolder(path)
}
