// Package livefile follows a small file that people edit while dsh runs.
//
// There is no watcher to start or stop: each look costs one stat, and sees
// every edit that was finished before it.
package livefile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/dsh/dsh/internal/bounded"
)

// clockGrain is the coarsest step of file times. Until a file is this old, a
// further edit could leave its time unchanged, so its bytes are compared too.
const clockGrain = 2 * time.Second

// Content is a file at one moment. A missing file has the zero Content.
type Content struct {
	Data []byte
	Mode fs.FileMode
	Err  error
}

// File remembers what it last saw. It is not safe for concurrent use.
type File struct {
	Path string
	// Settle is how long to wait before believing that a file has become empty
	// or missing, as it does for a moment while many editors save it.
	Settle time.Duration

	last    Content
	stamp   fs.FileInfo // set only if any further edit must change it
	started bool
}

// Look returns the content, and whether it differs from that of the last look.
// The first look counts as a change.
func (f *File) Look() (Content, bool) {
	now := f.read()
	if now.Err == nil && len(now.Data) == 0 && len(f.last.Data) > 0 {
		time.Sleep(f.Settle)
		now = f.read()
	}
	changed := !f.started || !now.equal(f.last)
	f.last, f.started = now, true
	return now, changed
}

func (f *File) read() Content {
	before, stamp := time.Now(), f.stamp
	f.stamp = nil
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Content{}
	case err != nil:
		return Content{Err: err}
	case stamp != nil && sameStamp(stamp, info):
		f.stamp = stamp
		return f.last
	}
	data, err := bounded.File(f.Path, bounded.Config)
	if errors.Is(err, fs.ErrNotExist) {
		return Content{}
	}
	if err == nil && before.Sub(info.ModTime()) > clockGrain {
		f.stamp = info
	}
	return Content{data, info.Mode(), err}
}

func sameStamp(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

func (c Content) equal(d Content) bool {
	if c.Err != nil && d.Err != nil {
		return c.Err.Error() == d.Err.Error()
	}
	return c.Err == nil && d.Err == nil && c.Mode == d.Mode && bytes.Equal(c.Data, d.Data)
}
