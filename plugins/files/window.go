package files

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/textfile"
)

// scanLimit bounds how far a read goes on from its first line. The lines of a larger file are not counted.
const scanLimit = 16 << 20

// page is the value of read.
type page struct {
	Path       string      `json:"path"`
	Offset     int         `json:"offset"`
	Lines      []tool.Line `json:"lines"`
	TotalLines int         `json:"totalLines"`
	// Uncounted means that the file is too long to count, and TotalLines is a lower bound.
	Uncounted bool `json:"uncounted,omitzero"`
}

func (p page) lastLine() int { return p.Offset + len(p.Lines) - 1 }

// readPage returns up to limit lines from offset on, and records that the file was seen.
func (f *file) readPage(ctx context.Context, offset, limit int) (page, error) {
	// The version is taken first: after a change in between, it is too old, which is the safe side.
	info, err := f.statRegular(ctx, "read")
	if err != nil {
		return page{}, err
	}
	w := window{config: f.config, limit: limit, page: page{Path: f.target.DisplayPath, Offset: offset, Lines: []tool.Line{}}}
	if err := f.scan(ctx, info, &w); err != nil {
		return page{}, err
	}
	w.finish()
	if offset > max(w.TotalLines, 1) {
		return page{}, machine.FileErrorf(machine.CodeNotFound, "offset %d is out of range for %q (%d lines)", offset, w.Path, w.TotalLines)
	}
	f.observe(machine.Present, info.Version)
	return w.page, nil
}

func (f *file) scan(ctx context.Context, info *machine.FileInfo, w *window) error {
	if info.Size != nil && *info.Size < f.config.ReadStreamMinSize {
		text, err := f.fs.ReadText(ctx, f.target)
		if w.add(text); !hasCode(err, machine.CodeTooLarge) {
			return err
		}
	}
	pieces, err := f.fs.StreamText(ctx, f.target)
	if err != nil {
		return err
	}
	huge := info.Size != nil && *info.Size > scanLimit
	for piece, err := range pieces {
		if err != nil {
			return err
		}
		if (huge && w.full || w.scanned > scanLimit) && piece != "" {
			w.Uncounted, w.open = true, true
			break
		}
		w.add(piece)
	}
	return nil
}

// A window picks a page out of text that comes in pieces. It keeps nothing
// else, however long the file or a line is. TotalLines counts the finished lines.
type window struct {
	page
	config  Config
	limit   int
	full    bool
	bytes   int    // in the page's lines
	scanned int    // bytes passed since the page's first line began
	open    bool   // the last piece ended within a line
	partial string // the start of that line, if it belongs to the page
}

func (w *window) add(piece string) {
	if piece == "" {
		return
	}
	w.open = !strings.HasSuffix(piece, "\n")
	if breaks := strings.Count(piece, "\n"); w.TotalLines+breaks < w.Offset-1 {
		w.TotalLines += breaks
		return
	}
	w.scanned += len(piece)
	for ended := true; ended && !w.full; {
		var line string
		line, piece, ended = strings.Cut(piece, "\n")
		if w.TotalLines+1 >= w.Offset {
			room := (w.config.ReadMaxLineLength+2)*utf8.UTFMax - len(w.partial)
			w.partial += line[:min(len(line), room)]
		}
		if ended {
			w.endLine()
		}
	}
	w.TotalLines += strings.Count(piece, "\n")
}

func (w *window) endLine() {
	line := w.partial
	w.partial = ""
	if w.TotalLines++; w.full || w.TotalLines < w.Offset {
		return
	}
	line, cut := textfile.Clip(textfile.Valid(strings.TrimSuffix(line, "\r")), w.config.ReadMaxLineLength)
	if cut {
		line += fmt.Sprintf("... (line truncated to %d chars)", w.config.ReadMaxLineLength)
	}
	// The first line always fits, so that reading on makes progress.
	if w.bytes += len(line) + 1; w.bytes-1 > w.config.ReadMaxBytes && len(w.Lines) > 0 {
		w.full = true
		return
	}
	w.Lines = append(w.Lines, tool.Line{Number: w.TotalLines, Text: line})
	w.full = len(w.Lines) == w.limit
}

func (w *window) finish() {
	if w.open {
		// Where the scan stopped, a line is shown only if enough of it was seen to be cut anyway.
		_, long := textfile.Clip(w.partial, w.config.ReadMaxLineLength)
		w.full = w.full || w.Uncounted && !long
		w.endLine()
	}
}
