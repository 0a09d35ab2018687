package store

import (
	"bytes"
	"runtime"

	"github.com/dsh/dsh/core/session"
)

// partBytes is how much of a log one goroutine parses at a time, as it is stored.
const partBytes = 64 << 10

// part is some whole frames, and what they hold.
type part struct {
	stored, buffer []byte
	parsed         session.Parsed
	done           chan error
}

func (t *part) parse(p logPath) {
	var err error
	for rest := t.stored; len(rest) > 0 && err == nil; {
		if t.buffer, rest, err = p.nextFrame(rest, t.buffer, maxFrameBytes); err == nil {
			err = t.parsed.Parse(t.buffer)
		}
	}
	t.done <- err
}

// readAhead reads the start of a long log on several cores, and returns the bytes after it.
// At any trouble it takes back all that it has read, and leaves the cause for a reading in order to find.
func (p logPath) readAhead(header session.Header, stored []byte) (*session.History, []byte) {
	history, rest := session.NewHistory(header), stored
	var queue []*part
	for spare := new(part); ; {
		for len(queue) < 2*min(runtime.GOMAXPROCS(0), 8) {
			end := p.partLength(rest)
			if end == 0 {
				break
			}
			spare.stored, spare.done, rest = rest[:end], make(chan error, 1), rest[end:]
			go spare.parse(p)
			queue, spare = append(queue, spare), new(part)
		}
		if len(queue) == 0 {
			return history, rest
		}
		if spare, queue = queue[0], queue[1:]; <-spare.done != nil || history.Take(&spare.parsed) != nil {
			return session.NewHistory(header), stored
		}
	}
}

// partLength gives the end of the first whole frames that fill a part, or 0. Huge frames are for one goroutine.
func (p logPath) partLength(stored []byte) (end int) {
	if !p.compressed() {
		if at := bytes.IndexByte(stored[min(partBytes, len(stored)):], '\n'); at >= 0 {
			return partBytes + at + 1
		}
		return 0
	}
	for end < partBytes {
		length, most, err := frameLength(stored[end:])
		if err != nil || most > maxPeekBytes {
			return 0
		}
		end += length
	}
	return end
}
