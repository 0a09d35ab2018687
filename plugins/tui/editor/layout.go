package editor

import (
	"strings"

	"github.com/dsh/dsh/plugins/tui/paint"
)

// View is the rows to draw. The cursor stands on row Row, after the text Lead.
type View struct {
	Rows []string
	Row  int
	Lead string
}

// row is a stretch of the text, in bytes.
type row struct{ start, end int }

// View lays the text out, scrolled so that the cursor is within height rows.
func (e *Editor) View(width, height int) View {
	e.width = width
	text := e.Shown()
	rows, at := e.layout()
	first := max(0, at-max(height, 1)+1)
	view := View{Row: at - first, Lead: e.display(text[rows[at].start:len(e.before)])}
	for _, r := range rows[first:min(len(rows), first+max(height, 1))] {
		view.Rows = append(view.Rows, e.display(text[r.start:r.end]))
	}
	return view
}

func (e *Editor) display(text string) string {
	if e.Masked {
		return strings.Repeat("•", paint.Width(paint.Clean(text)))
	}
	return paint.Clean(strings.ReplaceAll(text, "\t", " "))
}

// layout returns the rows, and which of them holds the cursor.
func (e *Editor) layout() (rows []row, at int) {
	// Each control character is one byte here and one column on the screen.
	text := strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' {
			return ' '
		}
		return r
	}, e.Shown())
	start := 0
	for line := range strings.SplitSeq(text, "\n") {
		for more := true; more; more = line != "" {
			n := paint.Break(line, max(e.width, 2))
			if start <= len(e.before) {
				at = len(rows)
			}
			rows, start, line = append(rows, row{start, start + n}), start+n, line[n:]
		}
		start++
	}
	return rows, at
}

func (e *Editor) moveRow(by int) bool {
	rows, at := e.layout()
	if at+by < 0 || at+by >= len(rows) {
		return false
	}
	text, target := e.Shown(), rows[at+by]
	column, to := paint.Width(e.display(text[rows[at].start:len(e.before)])), target.start
	for to < target.end {
		next := firstCharacter(text[to:])
		wraps := to+len(next) == target.end && at+by+1 < len(rows) && rows[at+by+1].start == target.end
		if column -= paint.Width(e.display(next)); column < 0 || wraps {
			break
		}
		to += len(next)
	}
	e.move(to)
	return true
}
