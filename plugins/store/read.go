package store

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
)

// maxLogBytes limits a log, stored or expanded, since all of it is held in memory.
const maxLogBytes int64 = 4 << 30

// unsupported keeps a log that is too large from being taken for a damaged one, and repaired.
func unsupported(tooLarge error) error { return fmt.Errorf("%w: %w", session.ErrUnsupported, tooLarge) }

// firstLine is the header as it is stored.
type firstLine struct {
	Type string `json:"type"`
	session.Header
	// Only logs from before these became events have them.
	SandboxMode    any `json:"sandboxMode,omitzero"`
	ApprovalPolicy any `json:"approvalPolicy,omitzero"`
}

func headerLine(header session.Header) []byte {
	return append(jsonx.Must(firstLine{Type: "session", Header: header}), '\n')
}

// readHeader returns the header with its line, and the bytes after it.
func (p logPath) readHeader(stored []byte) (header session.Header, line, rest []byte, err error) {
	line, rest, err = p.nextFrame(stored, nil, maxPeekBytes)
	if err != nil {
		return header, nil, nil, fmt.Errorf("%w: %w", errHeader, err)
	}
	var first firstLine
	err = jsonx.Unmarshal(line, &first)
	switch {
	case first.Version > session.Version:
		err = fmt.Errorf("%w: version %d needs a newer dsh", session.ErrUnsupported, first.Version)
	case err != nil || first.Type != "session" || first.Version < 0 || !bytes.HasSuffix(line, []byte("\n")):
		err = errHeader
	case first.SandboxMode != nil || first.ApprovalPolicy != nil:
		err = fmt.Errorf("%w: headers with a sandbox mode or an approval policy are no longer read", session.ErrUnsupported)
	case first.ID != p.id():
		err = fmt.Errorf("the header is that of session %q", first.ID)
	}
	return first.Header, line, rest, err
}

// reading is all that is intact in a log.
type reading struct {
	stored, header []byte
	history        *session.History
	// damage is the first that was found. losses says where it cost events, and endLost that it may have at the end.
	damage  error
	losses  []string
	endLost bool
	// narrowed says that the session was made read-only, as a change of its mode may be lost.
	narrowed bool
}

func (r *reading) events() int {
	log := r.history.Log()
	return log.Len()
}

func readLog(path logPath) (*reading, error) {
	stored, err := bounded.File(string(path), maxLogBytes)
	if errors.Is(err, bounded.TooLarge(maxLogBytes)) {
		return nil, unsupported(err)
	} else if err != nil {
		return nil, err
	}
	read, err := path.parse(stored)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return read, nil
}

func (p logPath) parse(stored []byte) (*reading, error) {
	header, line, rest, err := p.readHeader(stored)
	if name := filepath.Base(string(p)); errors.Is(err, errHeader) && (name == plainName || name == compressedName) {
		return p.withoutHeader(stored, err)
	}
	if err != nil {
		return nil, err
	}
	if p.compressed() {
		if err := checkExpansion(rest); err != nil {
			return nil, unsupported(err)
		}
	}
	read := &reading{stored: stored, header: line}
	read.history, rest = p.readAhead(header, rest)
	var lines []byte
	for len(rest) > 0 && read.damage == nil {
		stored = rest
		lines, rest, read.damage = p.nextFrame(rest, lines, maxFrameBytes)
		if err := read.history.ReadLines(lines); errors.Is(err, session.ErrUnsupported) {
			return nil, err
		} else if err != nil {
			read.damage = err
		}
	}
	if read.damage == nil {
		return read, nil
	}
	if err := read.salvage(p, stored); err != nil {
		return nil, err
	}
	if read.history.Header() != header {
		read.header = headerLine(read.history.Header())
	}
	return read, nil
}
