package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/internal/jsonx"
)

const titleEvent = title.Changed

// titleNote is a copy of the title in the first size bytes of a log. DeepSeek Harness
// keeps none, so a listing reads what lies past them, and moves the note on.
type titleNote struct {
	title string
	size  int64
}

func (n *titleNote) take(e *session.Event) {
	if data, ok := titleEvent.Of(e); ok {
		n.takeData(data)
	}
}

func (n *titleNote) takeLine(line []byte) {
	var event struct {
		Type string      `json:"type"`
		Data title.Title `json:"data"`
	}
	if jsonx.Unmarshal(line, &event) == nil && event.Type == string(titleEvent) {
		n.takeData(event.Data)
	}
}

// takeData passes over a fallback title, as the first prompt says more.
func (n *titleNote) takeData(data title.Title) {
	if data.Source.Kind != title.FromFallback {
		n.title = shorten(data.Title)
	}
}

func (p logPath) notePath() string { return p.dir() + string(filepath.Separator) + titleName }

// readNote gives an empty note for one that is missing or has no size.
func (p logPath) readNote() titleNote {
	text, _, _ := readStart(p.notePath(), make([]byte, 5*maxTitle))
	given, rest, _ := strings.Cut(string(text), "\n")
	digits, whole := strings.CutSuffix(rest, "\n")
	if size, err := strconv.ParseUint(digits, 10, 63); err == nil && whole {
		return titleNote{given, int64(size)}
	}
	return titleNote{}
}

// writeNote may fail, as in a read-only home: the log is then read again.
func (p logPath) writeNote(n titleNote) {
	if info, err := os.Lstat(p.notePath()); err != nil || info.Mode().IsRegular() {
		_ = os.WriteFile(p.notePath(), fmt.Appendf(nil, "%s\n%d\n", n.title, n.size), 0o600)
	}
}

// givenTitle is the last title that a user or a model gave a log of that size.
func (p logPath) givenTitle(size int64) string {
	note := p.readNote()
	if note.size == size {
		return note.title
	}
	if note.size > size || p.scanTitles(&note, size) != nil && note.size > 0 { // the log may have been rewritten
		note = titleNote{}
		_ = p.scanTitles(&note, size) // the titles before damage count
	}
	note.size = size
	p.writeNote(note)
	return note.title
}

// maxExpansion is far above what a conversation compresses by, and keeps one crafted log from stalling a listing.
const maxExpansion = 1000

// scanTitles takes the titles between the note's size and end.
func (p logPath) scanTitles(note *titleNote, end int64) error {
	file, err := os.Open(string(p))
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = io.NewSectionReader(file, note.size, end-note.size)
	if p.compressed() {
		decoder := decoders.Get().(*zstd.Decoder)
		defer decoders.Put(decoder)
		defer decoder.Reset(nil) //nolint:errcheck // a stream that has not ended would block its next user
		if err := decoder.Reset(bufio.NewReader(text)); err != nil {
			return err
		}
		text = decoder
	}
	// A longer line comes in pieces, none of which is an event.
	lines := bufio.NewReaderSize(io.LimitReader(text, min(maxLogBytes, maxExpansion*(end-note.size))), headBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if bytes.Contains(line, []byte(`"`+titleEvent+`"`)) {
			note.takeLine(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
