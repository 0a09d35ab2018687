package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/realfile"
)

// scanBytes is how much of a log a scan holds at once, unless one frame is larger.
const scanBytes = 256 << 10

type scanBuffers struct {
	stored, lines []byte
	expanded      int64
}

var scans = sync.Pool{New: func() any { return &scanBuffers{stored: make([]byte, 0, scanBytes)} }}

// Scan implements [session.Scanner]. An unfinished end is no error, as a writer may be at work.
func (f *files) Scan(ctx context.Context, header session.Header, visit func(lines []byte)) error {
	path, _, err := logIn(f.dirOf(header))
	if err != nil {
		if path, err = f.find(header.ID); err != nil {
			return err
		}
	}
	file, info, err := realfile.OpenLinked(string(path))
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > maxLogBytes {
		return unsupported(bounded.TooLarge(maxLogBytes))
	}
	b := scans.Get().(*scanBuffers)
	defer scans.Put(b)
	for b.stored, b.expanded = b.stored[:0], 0; ctx.Err() == nil; {
		n, end := io.ReadFull(file, b.stored[len(b.stored):cap(b.stored)])
		rest, err := b.frames(path, b.stored[:len(b.stored)+n], visit)
		switch {
		case err != nil || errors.Is(end, io.EOF) || errors.Is(end, io.ErrUnexpectedEOF):
			return err
		case end != nil:
			return end
		case len(rest) > maxFrameBytes:
			return unsupported(fmt.Errorf("one of its frames: %w", bounded.TooLarge(maxFrameBytes)))
		}
		b.stored = slices.Grow(append(b.stored[:0], rest...), len(rest))
	}
	return ctx.Err()
}

// frames visits the whole frames in stored, and returns the bytes after them.
func (b *scanBuffers) frames(path logPath, stored []byte, visit func(lines []byte)) ([]byte, error) {
	if !path.compressed() {
		end := bytes.LastIndexByte(stored, '\n') + 1
		visit(stored[:end])
		return stored[end:], nil
	}
	for len(stored) > 0 {
		if _, _, err := frameLength(stored); errors.Is(err, errTorn) {
			break
		}
		var err error
		if b.lines, stored, err = path.nextFrame(stored, b.lines, maxFrameBytes); err != nil {
			return nil, err
		}
		if b.expanded += int64(len(b.lines)); b.expanded > maxLogBytes {
			return nil, unsupported(bounded.TooLarge(maxLogBytes))
		}
		visit(b.lines)
	}
	return stored, nil
}
