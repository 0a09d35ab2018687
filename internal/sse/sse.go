// Package sse reads server-sent events. It takes LF, CRLF and CR line ends and a
// byte-order mark, reads only when it has no whole event left, and allocates
// nothing for an event that fits its buffer.
package sse

import (
	"bytes"
	"fmt"
	"io"
)

// MaxEvent is the size in bytes of the largest event.
const MaxEvent = 64 << 20

// ErrTooLarge is returned for an event beyond [MaxEvent].
var ErrTooLarge = fmt.Errorf("an event is larger than %d MiB", MaxEvent>>20)

// Event is valid until the next call of [Reader.Next].
type Event struct {
	Name, Data []byte
	// Cut says that the stream ended before the event did, so Data may lack its end.
	Cut bool
}

// Reader splits a stream into events. Those without data are passed over.
type Reader struct {
	source     io.Reader
	err        error
	buf        []byte
	start      int // of what is unread in buf
	lf, cr     int // no such byte lies in buf between start and here
	afterCR    bool
	begun      bool
	name, data []byte
}

// Reset starts on a new stream and keeps the buffers, unless they grew large.
func (r *Reader) Reset(source io.Reader) {
	if cap(r.buf)+cap(r.data) > 1<<20 {
		r.buf, r.data = nil, nil
	}
	*r = Reader{source: source, buf: r.buf[:0], data: r.data[:0]}
}

// Next returns the next event, or io.EOF or the source's error after the last.
func (r *Reader) Next() (Event, error) {
	r.name, r.data = r.name[:0], r.data[:0]
	for {
		line, err := r.line()
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(r.data)+len(value) > MaxEvent {
				return Event{}, ErrTooLarge
			}
			r.data = append(append(r.data, value...), '\n')
		case "event":
			r.name = append(r.name[:0], value...)
		}
		if len(line) > 0 && err == nil {
			continue
		}
		if len(bytes.TrimSpace(r.data)) > 0 {
			return Event{Name: r.name, Data: r.data[:len(r.data)-1], Cut: err != nil}, nil
		}
		if err != nil {
			return Event{}, err
		}
		r.name, r.data = r.name[:0], r.data[:0]
	}
}

// line returns the next line, or what is left together with the error that ended the stream.
func (r *Reader) line() ([]byte, error) {
	for {
		if r.afterCR && r.start < len(r.buf) {
			if r.afterCR = false; r.buf[r.start] == '\n' {
				r.start++
			}
		}
		r.lf, r.cr = r.seek('\n', r.lf), r.seek('\r', r.cr)
		end := min(r.lf, r.cr)
		if end == len(r.buf) && r.err == nil {
			r.fill()
			continue
		}
		line := r.buf[r.start:end]
		if !r.begun {
			r.begun, line = true, bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		if r.start = end; end == len(r.buf) {
			return line, r.err
		}
		r.start, r.afterCR = end+1, end == r.cr
		return line, nil
	}
}

// seek goes on from where it last stopped, so that no byte is scanned twice.
func (r *Reader) seek(c byte, from int) int {
	from = max(from, r.start)
	if at := bytes.IndexByte(r.buf[from:], c); at >= 0 {
		return from + at
	}
	return len(r.buf)
}

func (r *Reader) fill() {
	if r.start > 0 {
		r.buf = r.buf[:copy(r.buf, r.buf[r.start:])]
		r.start, r.lf, r.cr = 0, len(r.buf), len(r.buf)
	}
	if len(r.buf) > MaxEvent {
		r.buf, r.lf, r.cr, r.err = nil, 0, 0, ErrTooLarge
		return
	}
	if len(r.buf) == cap(r.buf) {
		// Unlike slices.Grow, this leaves fresh memory untouched until it is needed.
		r.buf = append(make([]byte, 0, max(2*len(r.buf), 64<<10)), r.buf...)
	}
	n, err := r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf, r.err = r.buf[:len(r.buf)+n], err
}
