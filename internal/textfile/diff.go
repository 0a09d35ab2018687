package textfile

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const contextLines = 3

// Hunk is a changed stretch of lines with the three on either side, before and after.
type Hunk struct{ Old, New string }

// Hunks compares two views.
func Hunks(before, after string) []Hunk {
	var hunks []Hunk
	for edits := lineEdits(before, after); len(edits) > 0; {
		start := linesBack(before, edits[0].Start, contextLines)
		var changed strings.Builder
		at := start
		for len(edits) > 0 && edits[0].Start <= linesOn(before, at, 2*contextLines) {
			changed.WriteString(before[at:edits[0].Start])
			changed.WriteString(edits[0].New)
			at, edits = edits[0].End, edits[1:]
		}
		end := linesOn(before, at, contextLines)
		changed.WriteString(before[at:end])
		hunks = append(hunks, Hunk{before[start:end], changed.String()})
	}
	return hunks
}

// lineEdits lists the runs of whole lines that differ. The common ends are cut
// off first, so that a small change in a large file costs little.
func lineEdits(before, after string) []udiff.Edit {
	head, tail := shared(before, after)
	start := linesBack(before, head, 0)
	tail = len(before) - linesOn(before, len(before)-tail, 1)
	edits := udiff.Lines(before[start:len(before)-tail], after[start:len(after)-tail])
	for i := range edits {
		edits[i].Start += start
		edits[i].End += start
	}
	return edits
}

// linesBack is the start of the line n lines above the one at an offset.
func linesBack(text string, offset, n int) int {
	for ; n >= 0 && offset >= 0; n-- {
		offset = strings.LastIndexByte(text[:offset], '\n')
	}
	return offset + 1
}

// linesOn is the offset after the next n line breaks, or the end.
func linesOn(text string, offset, n int) int {
	for ; n > 0; n-- {
		i := strings.IndexByte(text[offset:], '\n')
		if i < 0 {
			return len(text)
		}
		offset += i + 1
	}
	return offset
}
