package subprocess

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/cut"
)

var readBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// A collector keeps the end of a stream in memory and its start in a file.
type collector struct {
	pipe    *os.File
	limit   int
	create  func() (io.WriteCloser, string, error)
	drained chan struct{}

	mu        sync.Mutex
	tail      []byte // up to twice the limit, so that it is seldom moved
	total     int
	closed    bool
	spill     io.WriteCloser
	spillRoom int64
	spillPath string
	spillCut  bool
}

func newCollector(stream machine.Stream, create func() (io.WriteCloser, string, error)) *collector {
	c := &collector{limit: stream.MaxBytes, drained: make(chan struct{})}
	if stream.Spill != nil && stream.Spill.MaxBytes > 0 {
		c.create, c.spillRoom = create, stream.Spill.MaxBytes
	}
	return c
}

// pump collects until the pipe ends or finish cuts it short. It then goes on
// reading, or a server left in the background would die of its next log line.
func (c *collector) pump() {
	defer c.pipe.Close()
	buffer := readBuffers.Get().(*[64 << 10]byte)
	_, err := io.CopyBuffer(c, struct{ io.Reader }{c.pipe}, buffer[:])
	readBuffers.Put(buffer)
	stopped := errors.Is(err, os.ErrDeadlineExceeded)
	if stopped {
		_ = c.pipe.SetReadDeadline(time.Time{})
		_, _ = io.CopyN(c, c.pipe, confine.Unread(c.pipe))
	}
	close(c.drained)
	if stopped {
		_, _ = io.Copy(io.Discard, c.pipe)
	}
}

// finish returns when all that was written before the deadline is collected.
func (c *collector) finish(deadline time.Time) {
	var expired <-chan time.Time
	if err := c.pipe.SetReadDeadline(deadline); errors.Is(err, os.ErrNoDeadline) { // on Windows
		expired = time.After(time.Second)
	}
	select {
	case <-c.drained:
	case <-expired:
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.spill != nil && c.spill.Close() != nil {
		c.spillCut = true
	}
}

func (c *collector) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return len(data), nil
	}
	if c.total += len(data); c.total > c.limit && c.create != nil {
		if file, path, err := c.create(); err == nil {
			c.spill, c.spillPath = file, path
			c.save(c.tail)
		}
		c.create = nil
	}
	c.save(data)
	kept := data[max(0, len(data)-c.limit):]
	if len(kept) < len(data) || len(c.tail)+len(kept) > 2*c.limit {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-min(len(c.tail), c.limit-len(kept)):]...)
	}
	c.tail = append(c.tail, kept...)
	return len(data), nil
}

func (c *collector) save(data []byte) {
	if c.spill == nil || c.spillCut {
		return
	}
	n, err := c.spill.Write(data[:min(int64(len(data)), c.spillRoom)])
	c.spillRoom -= int64(n)
	c.spillCut = err != nil || n < len(data)
}

func (c *collector) ReadFrom(offset int) machine.OutputRead {
	c.mu.Lock()
	defer c.mu.Unlock()
	unread := c.total - min(max(offset, 0), c.total)
	read := machine.OutputRead{NextOffset: c.total, Lossy: unread > c.limit, SpillPath: c.spillPath, SpillCut: c.spillCut}
	data := c.tail[len(c.tail)-min(unread, c.limit):]
	if read.Lossy {
		data = cut.Resume(data)
	}
	if !c.closed {
		whole := cut.Whole(data)
		data, read.NextOffset = whole, c.total-(len(data)-len(whole))
	}
	read.Text = string(data)
	return read
}
