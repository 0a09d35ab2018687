package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
)

var errHeader = errors.New("the header is damaged")

// frameMagic begins each frame (RFC 8878, 3.1.1). It is not UTF-8, so no event holds it.
var frameMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}

// zeroFill ends a file whose length reached the disk before its data. It is longer than a checksum.
var zeroFill = make([]byte, 8)

// salvage adds what is intact in stored, which begins with the damage.
func (r *reading) salvage(p logPath, stored []byte) error {
	s := session.NewSalvage(r.history)
	var buffer []byte
	var unfinished bool
	for expanded := int64(0); len(stored) > 0; {
		lines, rest, err := p.nextFrame(stored, buffer, maxFrameBytes)
		r.endLost, unfinished = err != nil, errors.Is(err, errTorn) || bytes.HasSuffix(stored, zeroFill)
		if err != nil && !p.compressed() {
			lines = stored
		} else if next := bytes.Index(stored[1:], frameMagic); err != nil && next >= 0 {
			lines, rest = nil, stored[1+next:]
		}
		if expanded += int64(len(lines)); expanded > maxLogBytes {
			return unsupported(bounded.TooLarge(maxLogBytes))
		}
		before := r.events()
		if err := s.ReadLines(lines); err != nil {
			return err
		}
		buffer, stored, r.endLost = lines, rest, r.endLost || r.events() == before
	}
	r.losses = s.Finish()
	// An unfinished write was never reported as stored, and costs no more than a kill just before it.
	if r.events() > 0 && (s.InDoubt(string(machine.ModeSet)) || r.endLost && !unfinished) {
		r.narrow(s)
	}
	return nil
}

// narrow keeps a lost change of the sandbox mode from leaving a wider one in force.
func (r *reading) narrow(s *session.Salvage) {
	if logged, _ := machine.ModeSet.Of(r.history.Latest(string(machine.ModeSet))); logged.Mode != machine.ReadOnly {
		s.Assume(string(machine.ModeSet), machine.ModeChange{Mode: machine.ReadOnly})
		r.narrowed = true
	}
}

// withoutHeader reads the events of a log whose header is damaged, and makes up a header for them.
func (p logPath) withoutHeader(stored []byte, damage error) (*reading, error) {
	header := session.Header{ID: p.id(), Cwd: p.guessCwd()}
	read := &reading{stored: stored, history: session.NewHistory(header), damage: damage}
	if err := read.salvage(p, stored); err != nil {
		return nil, err
	}
	log := read.history.Log()
	switch {
	case log.Len() == 0:
		return nil, damage
	case projectName(header.Cwd) != filepath.Base(filepath.Dir(p.dir())):
		return nil, fmt.Errorf("%w; run dsh in the session's own folder to repair it", damage)
	case read.history.Latest("subagent/descriptor") != nil:
		header.Origin, header.DelegationDepth = session.FromSubagent, 1
	}
	header.CreatedAt = max(0, log.At(0).Time)
	read.history.SetHeader(header)
	read.header = headerLine(header)
	return read, nil
}

// guessCwd finds a folder that has the name of the log's project, which cannot
// be read back: the present folder, or that of another session in the project.
func (p logPath) guessCwd() string {
	project := filepath.Dir(p.dir())
	if cwd, err := os.Getwd(); err == nil && projectName(cwd) == filepath.Base(project) {
		return cwd
	}
	dirs, _ := folders(project) // then there is no other session to ask
	for _, dir := range dirs {
		if path, _, err := logIn(dir); err == nil {
			if other, err := peek(path, false); err == nil {
				return other.Cwd
			}
		}
	}
	return ""
}

// report says what the damage cost.
func (r *reading) report() string {
	const shown = 5
	losses := slices.Clone(r.losses[:min(len(r.losses), shown)])
	if len(r.losses) > shown {
		losses = append(losses, fmt.Sprintf("in %d more places", len(r.losses)-shown))
	}
	if r.endLost {
		losses = append(losses, "at its end")
	}
	text := fmt.Sprintf("no event is lost, and %d are kept", r.events())
	if len(losses) > 0 {
		text = fmt.Sprintf("events are lost %s, and %d are kept", strings.Join(losses, " and "), r.events())
	}
	if errors.Is(r.damage, errHeader) {
		text += "; its new header names no parent session or preset"
	}
	if r.narrowed {
		text += "; a change of permissions may be lost too, so the session is read-only until you choose with /permission or --permission"
	}
	return text
}

// replaceDamaged swaps in the repaired log in one step, after keeping a copy of
// the original, whose path it returns.
func replaceDamaged(path logPath, original, repaired []byte) (string, error) {
	// Named by its content, so that repairs that keep failing keep one copy.
	kept := fmt.Sprintf("%s.damaged-%.6x", path, sha256.Sum256(original))
	if err := atomicfile.Write(kept, original); err != nil {
		return "", err
	}
	syncDir(path.dir())
	if err := atomicfile.Write(string(path), repaired); err != nil {
		return "", err
	}
	syncDir(path.dir())
	return kept, nil
}
