// Package promptfile reads the Markdown files that people write for a model.
//
// A file is judged by where its links lead, is never a FIFO or a device, and
// reads the same with a byte-order mark, in UTF-16 or with CRLF. Looking at a
// file that is missing, or unchanged for two seconds, costs one system call.
package promptfile

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/livefile"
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
	stamp livefile.Stamp
	read  reading
	value T
	ok    bool
}

// reading is a file's text, or why it has none.
type reading struct{ text, fault string }

// Load returns what the file holds now, unless it is missing, a folder or bad.
func (c *Cache[T]) Load(path string) (value T, ok bool) {
	began := time.Now()
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return value, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	file, seen := c.files[path]
	if file.stamp.Matches(info) {
		return file.value, file.ok
	}
	var read reading
	if read.text, err = c.read(path); err != nil {
		read = reading{fault: err.Error()}
	}
	if !seen || read != file.read {
		file = c.parse(path, read)
	}
	file.stamp = livefile.StampOf(info, began)
	if c.files == nil {
		c.files = map[string]parsed[T]{}
	}
	c.files[path] = file
	return file.value, file.ok
}

func (c *Cache[T]) read(path string) (string, error) {
	resolved, err := realfile.Resolve(path)
	if err == nil {
		err = c.Guard(resolved)
	}
	if err != nil {
		return "", err
	}
	if linksToSecret(path, resolved) {
		return "", fmt.Errorf("it leads to %s, which may hold secrets", resolved)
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
	return document.Text, err
}

// parse reports what is wrong with a new version of a file.
func (c *Cache[T]) parse(path string, read reading) parsed[T] {
	if read.fault != "" {
		c.Refused(fmt.Errorf("%s: %s", path, read.fault))
		return parsed[T]{read: read}
	}
	if fault := textfile.CheckUTF8(read.text); fault != nil {
		c.Garbled(fmt.Errorf("%s:%w", path, fault))
	}
	value, err := c.Parse(path, strings.ReplaceAll(textfile.View(read.text), "\r", "\n"))
	if _, named := errors.AsType[*yamlfile.Error](err); named {
		c.Refused(err)
	} else if err != nil {
		c.Refused(fmt.Errorf("%s: %w", path, err))
	}
	return parsed[T]{read: read, value: value, ok: err == nil}
}
