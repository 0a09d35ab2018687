// Package livefile follows a small file that people edit while dsh runs.
//
// Each look costs one stat, and sees every edit that was finished before it.
// A watcher serves only to wake an idle process: see [Pause].
package livefile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/dsh/dsh/internal/bounded"
)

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
	stamp   Stamp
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
	f.stamp = Stamp{}
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Content{}
	case err != nil:
		return Content{Err: err}
	case stamp.Matches(info):
		f.stamp = stamp
		return f.last
	}
	data, err := bounded.File(f.Path, bounded.Config)
	if errors.Is(err, fs.ErrNotExist) {
		return Content{}
	}
	if err == nil {
		f.stamp = StampOf(info, before)
	}
	return Content{data, info.Mode(), err}
}

func (c Content) equal(d Content) bool {
	if c.Err != nil && d.Err != nil {
		return c.Err.Error() == d.Err.Error()
	}
	return c.Err == nil && d.Err == nil && c.Mode == d.Mode && bytes.Equal(c.Data, d.Data)
}
