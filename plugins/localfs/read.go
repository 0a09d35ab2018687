package localfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/textfile"
)

func (d *disk) Stat(ctx context.Context, target machine.Target) (*machine.FileInfo, error) {
	if err := d.mayRead(ctx, target.Key); err != nil {
		return nil, failure("read", target, err)
	}
	info, err := os.Lstat(target.Key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, failure("read", target, err)
	}
	return &machine.FileInfo{Version: d.version(target.Key, info), Type: typeOf(info.Mode()), Size: sizeOf(info)}, nil
}

func (d *disk) Lstat(ctx context.Context, path string, options machine.ResolveOptions) (*machine.FileInfo, error) {
	folder, name := filepath.Split(strings.TrimRight(filepath.ToSlash(path), "/"))
	parent, err := d.Resolve(ctx, folder+".", options)
	if err != nil {
		return nil, err
	}
	return d.Stat(ctx, machine.Target{Key: filepath.Join(parent.Key, name), DisplayPath: path})
}

// version falls back on size and time for a file that could not be changed here anyway.
func (d *disk) version(path string, info fs.FileInfo) string {
	if info.Mode().IsRegular() && info.Size() <= d.config.MaxFileBytes {
		if file, info, err := realfile.Open(path); err == nil {
			defer file.Close()
			sum, buffer := xxhash.New(), make([]byte, min(info.Size()+1, 256<<10))
			if _, err := io.CopyBuffer(sum, io.LimitReader(file, info.Size()), buffer); err == nil {
				return versionOfSum(sum.Sum64())
			}
		}
	}
	return fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano())
}

func versionOf(data []byte) string { return versionOfSum(xxhash.Sum64(data)) }

func versionOfSum(sum uint64) string { return strconv.FormatUint(sum, 36) }

func typeOf(mode fs.FileMode) machine.FileType {
	switch {
	case mode.IsRegular():
		return machine.RegularFile
	case mode.IsDir():
		return machine.Directory
	case mode&fs.ModeSymlink != 0:
		return machine.Symlink
	}
	return machine.OtherFile
}

func sizeOf(info fs.FileInfo) *int64 {
	if !info.Mode().IsRegular() {
		return nil
	}
	return new(info.Size())
}

func (d *disk) ReadBytes(ctx context.Context, target machine.Target, maxBytes int64) ([]byte, error) {
	if err := d.mayRead(ctx, target.Key); err != nil {
		return nil, failure("read", target, err)
	}
	data, err := load(target.Key, maxBytes)
	return data, failure("read", target, err)
}

func load(path string, limit int64) ([]byte, error) {
	file, info, err := realfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return bounded.Sized(file, info.Size(), limit)
}

func (d *disk) ReadText(ctx context.Context, target machine.Target) (string, error) {
	data, err := d.ReadBytes(ctx, target, d.config.MaxFileBytes)
	if err != nil {
		return "", err
	}
	document, err := textfile.Decode(data)
	return document.Text, failure("read", target, err)
}

// StreamText opens the file only when the pieces are asked for, so an unused stream holds nothing.
func (d *disk) StreamText(ctx context.Context, target machine.Target) (iter.Seq2[string, error], error) {
	if err := d.mayRead(ctx, target.Key); err != nil {
		return nil, failure("read", target, err)
	}
	return func(yield func(string, error) bool) {
		file, _, err := realfile.Open(target.Key)
		if err != nil {
			yield("", failure("read", target, err))
			return
		}
		defer file.Close()
		for piece, err := range textfile.Stream(file) {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(piece, failure("read", target, err)) || err != nil {
				return
			}
		}
	}, nil
}

func (d *disk) ListDir(ctx context.Context, target machine.Target) ([]machine.DirEntry, error) {
	if err := d.mayRead(ctx, target.Key); err != nil {
		return nil, failure("list", target, err)
	}
	children, err := realfile.ReadDir(target.Key)
	if err != nil {
		return nil, failure("list", target, err)
	}
	entries := make([]machine.DirEntry, len(children))
	for i, child := range children {
		entries[i] = describeChild(target, child)
	}
	slices.SortFunc(entries, func(a, b machine.DirEntry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// describeChild calls a link that leads nowhere an OtherFile.
func describeChild(folder machine.Target, child fs.DirEntry) machine.DirEntry {
	entry := machine.DirEntry{Name: child.Name(), Type: machine.OtherFile, Target: machine.Target{
		Key:         filepath.Join(folder.Key, child.Name()),
		DisplayPath: filepath.Join(folder.DisplayPath, child.Name()),
	}}
	if child.Type()&fs.ModeSymlink != 0 {
		if key, err := realfile.Resolve(entry.Target.Key); err == nil {
			entry.Target.Key = key
		}
	}
	if info, err := os.Stat(entry.Target.Key); err == nil {
		entry.Type, entry.Size = typeOf(info.Mode()), sizeOf(info)
	}
	return entry
}
