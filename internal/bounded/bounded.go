// Package bounded reads input that may be of any size.
//
// Nothing here holds more than its limit before it refuses, or passes off a
// part as the whole. A file that is too large is refused unread, and a FIFO or
// a device is never opened. docs/limits.md lists the limits.
package bounded

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dsh/dsh/internal/realfile"
)

// The limits that files of many kinds share.
const (
	// Config is for a file of settings.
	Config = 4 << 20
	// Asset is for a source file, a picture, or a record that grows with use.
	Asset = 64 << 20
)

// TooLarge is the limit, in bytes, that an input has passed.
type TooLarge int64

func (limit TooLarge) Error() string {
	size, units := int64(limit), []string{"bytes", "KiB", "MiB", "GiB"}
	for size >= 1024 && size%1024 == 0 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("it is larger than the limit of %d %s", size, units[0])
}

// Reader gives the first limit bytes of r, and then [TooLarge] if r has more.
func Reader(r io.Reader, limit int64) io.Reader { return &reader{r, limit, limit} }

type reader struct {
	io.Reader
	limit, left int64
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left < 0 {
		return 0, TooLarge(r.limit)
	}
	if int64(len(p)) > r.left {
		p = p[:r.left+1]
	}
	n, err := r.Reader.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return n - 1, TooLarge(r.limit)
	}
	return n, err
}

// All reads r to its end.
func All(r io.Reader, limit int64) ([]byte, error) { return io.ReadAll(Reader(r, limit)) }

// Line reads up to and including a line feed, which does not count towards the limit.
func Line(r *bufio.Reader, limit int) ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.ReadSlice('\n')
		switch size += len(bytes.TrimSuffix(part, []byte("\n"))); {
		case size > limit:
			return nil, TooLarge(limit)
		case !errors.Is(err, bufio.ErrBufferFull):
			return bytes.Join(append(parts, part), nil), err
		}
		parts = append(parts, bytes.Clone(part))
	}
}

// File reads a regular file, following links. The null device is an empty file.
// An error begins with the path, and for a missing file matches [fs.ErrNotExist].
func File(path string, limit int64) ([]byte, error) {
	file, info, err := realfile.OpenLinked(path)
	if _, irregular := errors.AsType[realfile.NotRegularError](err); irregular && isNull(path) {
		return nil, nil
	} else if err != nil {
		return nil, Blame(path, err)
	}
	defer file.Close()
	data, err := Sized(file, info.Size(), limit)
	if err != nil {
		return nil, Blame(path, err)
	}
	return data, nil
}

// Sized is [All] for input whose size is known, so that it is refused unread or held only once.
// The size is only a hint: a file may grow, and the kernel's own claim to be empty.
func Sized(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, TooLarge(limit)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := data.ReadFrom(Reader(r, limit))
	return data.Bytes(), err
}

// Blame puts a path before an error, once. It returns nil for nil.
func Blame(path string, err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

func isNull(path string) bool {
	// After an error there is no info, and so no match.
	info, _ := os.Stat(path)
	null, _ := os.Stat(os.DevNull)
	return os.SameFile(info, null)
}
