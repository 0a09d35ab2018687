// Package markdown draws Markdown for a terminal while it is still arriving.
//
// A line that it has handed out never changes, the result does not depend on
// how the text was cut into fragments, and the work is linear in the text.
package markdown

import (
	"strings"

	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/plugins/tui/highlight"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// An unfinished block is parsed again for every frame, so one that outgrows
// these is ended early. A table needs all its rows for its columns' widths.
const (
	maxBlock = 4 << 10
	maxTable = 32 << 10
)

// Render draws a whole text.
func Render(text string, width int) []string {
	s := Stream{Width: width}
	return append(s.Write(text), s.Close()...)
}

// Stream cuts text into blocks, each of which is drawn when the next begins.
type Stream struct {
	Width int

	partial string // the line that is arriving
	block   string
	fence   *fence
	// gap means that a blank line has been read, or is due, since the last text.
	gap, inList, begun bool
	out                []string
}

type fence struct {
	mark   string
	indent int
	lexer  *highlight.Lexer
}

// Write adds text and returns the lines that are now final.
func (s *Stream) Write(text string) []string {
	for s.partial += text; ; {
		head := cut.Head(s.partial, maxBlock)
		if end := strings.IndexByte(head, '\n'); end >= 0 {
			s.line(paint.Clean(strings.TrimSuffix(head[:end], "\r")))
			s.partial = s.partial[end+1:]
		} else if len(s.partial) > maxBlock {
			if space := strings.LastIndexByte(head, ' '); space > 0 {
				head = head[:space+1]
			}
			s.line(paint.Clean(head))
			s.flush()
			s.partial = s.partial[len(head):]
		} else {
			break
		}
	}
	lines := s.out
	s.out = nil
	return lines
}

// Close ends the text and returns the remaining lines.
func (s *Stream) Close() []string {
	if s.partial != "" {
		s.line(paint.Clean(s.partial))
	}
	s.flush()
	lines := s.out
	*s = Stream{Width: s.Width}
	return lines
}

// Pending draws what is not final yet, as if the text ended here.
func (s *Stream) Pending() []string {
	trial := *s
	if s.fence != nil {
		f, lexer := *s.fence, *s.fence.lexer
		f.lexer, trial.fence = &lexer, &f
	}
	return trial.Close()
}

func (s *Stream) line(line string) {
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	switch mark := fenceMark(text); {
	case s.fence != nil:
		s.code(line, indent)
	case text == "":
		s.gap = true
	case mark != "" && (indent < 4 || s.inList):
		s.flush()
		s.separate()
		name, _, _ := strings.Cut(strings.TrimSpace(text[len(mark):]), " ")
		s.fence = &fence{mark, indent, highlight.For(name)}
	default:
		if indent == 0 && (s.gap || isItem(text)) || s.full() {
			s.flush()
			s.inList = indent > 0 && s.inList || isItem(text)
		}
		if s.block == "" {
			s.separate()
		} else if s.gap {
			s.block, s.gap = s.block+"\n", false
		}
		s.block += line + "\n"
	}
}

func (s *Stream) full() bool {
	return len(s.block) > maxTable || len(s.block) > maxBlock && !strings.HasSuffix(s.block, "|\n")
}

func (s *Stream) code(line string, indent int) {
	f := s.fence
	if text := strings.TrimSpace(line); indent < f.indent+4 && strings.HasPrefix(text, f.mark) && strings.Trim(text, f.mark[:1]) == "" {
		s.fence, s.gap = nil, true
		return
	}
	s.emit(paint.Wrap(f.lexer.Line(line[min(indent, f.indent):]), s.Width-f.indent-2), f.indent+2)
}

func (s *Stream) separate() {
	if s.gap && s.begun {
		s.out = append(s.out, "")
	}
	s.gap = false
}

func (s *Stream) flush() {
	if s.block == "" {
		return
	}
	// What follows code in a list item is indented, and is no code itself.
	block, indent := s.block, 0
	if s.block = ""; s.inList {
		indent = len(block) - len(strings.TrimLeft(block, " "))
		block = strings.ReplaceAll(block[indent:], "\n"+block[:indent], "\n")
	}
	s.emit(draw(block, s.Width-indent), indent)
}

func (s *Stream) emit(lines []string, indent int) {
	margin := strings.Repeat(" ", min(indent, max(s.Width/2, 0)))
	s.out, s.begun = append(s.out, paint.Indent(lines, margin, margin)...), true
}

func fenceMark(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(text, text[:1])
	if strings.Contains(rest, "`") {
		return ""
	}
	return text[:len(text)-len(rest)]
}

func isItem(text string) bool {
	mark, _, ok := strings.Cut(text, " ")
	rest := strings.TrimLeft(mark, "0123456789")
	return ok && (mark == "-" || mark == "*" || mark == "+" || rest != mark && (rest == "." || rest == ")"))
}
