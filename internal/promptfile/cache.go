// Package promptfile reads the Markdown files that people write for a model.
//
// A file is judged by where its links lead, is never a FIFO or a device, and
// reads the same with a byte-order mark, in UTF-16 or with CRLF. Looking at a
// file that is missing or unchanged costs one system call.
package promptfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/internal/yamlfile"
)

// Cache keeps what each file was parsed to. It is safe for concurrent use.
type Cache[T any] struct {
	MaxBytes int64
	// Guard may refuse a path, which is free of links.
	Guard func(path string) error
	Parse func(path, text string) (T, error)
	// Refused is told once of each bad version of a file. The error names it.
	Refused func(error)
	// Garbled is told likewise of a file that is used although some of it can't be read.
	Garbled func(error)

	mu    sync.Mutex
	files map[string]parsed[T]
}

type parsed[T any] struct {
	info  fs.FileInfo
	value T
	ok    bool
}

// Load returns what the file holds now, unless it is missing, a folder or bad.
func (c *Cache[T]) Load(path string) (value T, ok bool) {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return value, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, seen := c.files[path]; seen && unchanged(old.info, info) {
		return old.value, old.ok
	}
	text, err := c.read(path)
	if err == nil {
		value, err = c.Parse(path, text)
	}
	if _, named := errors.AsType[*yamlfile.Error](err); named {
		c.Refused(err)
	} else if err != nil {
		c.Refused(fmt.Errorf("%s: %w", path, err))
	}
	if c.files == nil {
		c.files = map[string]parsed[T]{}
	}
	c.files[path] = parsed[T]{info, value, err == nil}
	return value, err == nil
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

func (c *Cache[T]) read(path string) (string, error) {
	resolved, err := realfile.Resolve(path)
	if err == nil {
		err = c.Guard(resolved)
	}
	if err != nil {
		return "", err
	}
	file, info, err := realfile.Open(resolved)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := bounded.Sized(file, info.Size(), c.MaxBytes)
	if err != nil {
		return "", err
	}
	document, err := textfile.Decode(data)
	if fault := textfile.CheckUTF8(document.Text); fault != nil {
		c.Garbled(fmt.Errorf("%s:%w", path, fault))
	}
	return strings.ReplaceAll(textfile.View(document.Text), "\r", "\n"), err
}
