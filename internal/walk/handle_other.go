//go:build !linux

package walk

import (
	"os"
	"path/filepath"

	"github.com/dsh/dsh/internal/realfile"
)

// handle is a folder's path. Nothing is ever settled here, because these
// systems cannot say whether a mapping may change a file behind its stamp.
type handle string

func openRoot(path string) (handle, error) { return handle(path), nil }

func (h handle) close() {}

func (h handle) path(name string) string { return filepath.Join(string(h), name) }

func (h handle) openFolder(name string) (handle, error) { return handle(h.path(name)), nil }

func (h handle) list(*listing) (*listing, error) {
	entries, err := os.ReadDir(string(h))
	l := &listing{}
	for _, e := range entries {
		l.add(e.Name(), e.Type().IsRegular(), e.IsDir(), e.Type()&os.ModeSymlink != 0)
	}
	return l, err
}

func (h handle) locate(name string) (int, string) { return -1, h.path(name) }

func (h handle) stamp(name string) (Stamp, error) {
	info, err := os.Lstat(h.path(name))
	if err != nil {
		return Stamp{}, err
	}
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

func (h handle) openFile(name string) (Reader, error) {
	f, _, err := realfile.Open(h.path(name))
	if err != nil {
		return nil, err
	}
	return reader{f}, nil
}

type reader struct{ *os.File }

func (reader) Settled() (Stamp, bool) { return Stamp{}, false }
