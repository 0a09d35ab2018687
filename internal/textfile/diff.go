package textfile

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	contextLines = 3
	// refineBudget bounds the bytes compared; past it, edits are still right but coarse.
	refineBudget = 16 << 20
)

// Hunk is a changed stretch of lines with the three on either side, before and after.
type Hunk struct{ Old, New string }

// Hunks compares two views.
func Hunks(before, after string) []Hunk {
	var hunks []Hunk
	for edits := LineEdits(before, after); len(edits) > 0; {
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

// LineEdits lists the runs of whole lines that differ. The common ends are cut
// off first, so that a small change in a large file costs little.
func LineEdits(before, after string) []udiff.Edit {
	head, tail := shared(before, after)
	start := linesBack(before, head, 0)
	tail = len(before) - linesOn(before, len(before)-tail, 1)
	budget := refineBudget
	return refine(nil, before, udiff.Edit{Start: start, End: len(before) - tail, New: after[start : len(after)-tail]}, &budget)
}

// refine appends the smaller edits that one consists of. The library gives up
// after about a hundred differences and leaves the rest in one block, so large
// blocks are compared again.
func refine(edits []udiff.Edit, before string, block udiff.Edit, budget *int) []udiff.Edit {
	*budget -= block.End - block.Start + len(block.New)
	parts := udiff.Lines(before[block.Start:block.End], block.New)
	for _, part := range parts {
		part.Start, part.End = part.Start+block.Start, part.End+block.Start
		if len(parts) > 1 && *budget > 0 && part.End > part.Start && strings.Count(part.New, "\n") > 1 {
			edits = refine(edits, before, part, budget)
		} else {
			edits = append(edits, part)
		}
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
