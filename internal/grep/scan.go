package grep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// blockBytes is how much of a file is in memory at once, and the most of a line that is kept.
const blockBytes = 64 << 10

var newline = []byte{'\n'}

// scanner searches one file at a time in constant memory.
type scanner struct {
	ctx       context.Context
	pattern   *Pattern
	automaton *automaton
	budget    *budget
	block     []byte
	nextHit   []int // for each literal of the first choice

	// The state of the present file.
	fileOptions
	lines    []Line
	number   int    // of the line that the unread text starts in
	long     *state // after the part so far of a line longer than a block
	longHead string
}

type fileOptions struct {
	binary  bool        // go on past a NUL byte
	summary *summariser // set to nil if the file turns out to defy a summary
}

func newScanner(ctx context.Context, p *Pattern, b *budget) *scanner {
	s := &scanner{ctx: ctx, pattern: p, automaton: newAutomaton(ctx, p.program), budget: b, block: make([]byte, blockBytes)}
	if len(p.required) > 0 {
		s.nextHit = make([]int, len(p.required[0]))
	}
	return s
}

// scan returns the matching lines of r. As in ripgrep, a NUL byte marks a
// binary file and ends the search before the block that holds it.
func (s *scanner) scan(r io.Reader, opts fileOptions) ([]Line, error) {
	s.fileOptions, s.lines, s.number, s.long = opts, nil, 1, nil
	r, filled, err := s.readFirst(r)
	for {
		atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !atEnd {
			return nil, err
		}
		text := s.block[:filled]
		if !s.binary && bytes.IndexByte(text, 0) >= 0 {
			return s.lines, nil
		}
		rest := s.consume(text, atEnd)
		if err := errors.Join(s.ctx.Err(), s.budget.err()); err != nil || atEnd {
			return s.lines, err
		}
		kept := copy(s.block, rest)
		filled, err = io.ReadFull(r, s.block[kept:])
		filled += kept
	}
}

// readFirst fills the block with UTF-8, heeding a byte-order mark, and returns the reader for the rest.
func (s *scanner) readFirst(r io.Reader) (io.Reader, int, error) {
	n, err := io.ReadFull(r, s.block)
	head := s.block[:n]
	again := func(head []byte) io.Reader { return io.MultiReader(bytes.NewReader(bytes.Clone(head)), r) }
	switch {
	case bytes.HasPrefix(head, []byte("\xEF\xBB\xBF")):
		r = again(head[3:])
	case bytes.HasPrefix(head, []byte("\xFF\xFE")), bytes.HasPrefix(head, []byte("\xFE\xFF")):
		r = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(again(head))
	default:
		return r, n, err
	}
	n, err = io.ReadFull(r, s.block)
	return r, n, err
}

// consume searches text and returns its tail, which must wait for what follows.
func (s *scanner) consume(text []byte, atEnd bool) (rest []byte) {
	plain := filterable(text)
	if !plain {
		s.summary = nil
	} else if s.summary != nil {
		s.summary.add(text)
	}
	end := len(text)
	if !atEnd {
		if end = bytes.LastIndexByte(text, '\n') + 1; end == 0 {
			return s.continueLongLine(text)
		}
	}
	text, rest = text[:end], text[end:]
	if s.long != nil {
		var last []byte
		last, text, _ = bytes.Cut(text, newline)
		if s.automaton.finish(s.automaton.feed(s.long, s.visible(last))) {
			s.keep(s.longHead)
		}
		s.long = nil
		s.number++
	}
	counted := s.searchLines(text, plain && s.nextHit != nil)
	if !atEnd {
		s.number += bytes.Count(text[counted:], newline)
	}
	return rest
}

// continueLongLine takes a block with no line ending. It holds back a few whole
// characters, so that neither a CRLF nor a summary's four bytes are split.
func (s *scanner) continueLongLine(text []byte) (rest []byte) {
	end := len(text) - gramBytes
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[end]); back++ {
		end--
	}
	if !utf8.RuneStart(text[end]) { // so the first place tried was inside no character
		end = len(text) - gramBytes
	}
	if s.long == nil {
		s.long, s.longHead = s.automaton.start, string(text[:end])
	}
	s.long = s.automaton.feed(s.long, text[:end])
	return text[end:]
}

// searchLines searches whole lines, and returns the place in text that s.number now stands for.
func (s *scanner) searchLines(text []byte, filter bool) (counted int) {
	for i := range s.nextHit {
		s.nextHit[i] = -1
	}
	for start := 0; start < len(text); {
		if filter {
			hit := s.firstHit(text, start)
			if hit == len(text) {
				break
			}
			start += bytes.LastIndexByte(text[start:hit], '\n') + 1
		}
		length := bytes.IndexByte(text[start:], '\n')
		if length < 0 {
			length = len(text) - start
		}
		if line := text[start : start+length]; s.automaton.matches(s.visible(line)) {
			s.number += bytes.Count(text[counted:start], newline)
			counted = start
			s.keep(string(bytes.TrimSuffix(line, []byte{'\r'})))
		}
		start += length + 1
	}
	return counted
}

// firstHit returns where the first literal at or after from starts, or len(text).
func (s *scanner) firstHit(text []byte, from int) int {
	first := len(text)
	for i, hit := range s.nextHit {
		if hit < from {
			s.nextHit[i] = s.pattern.required[0][i].index(text, from)
		}
		first = min(first, s.nextHit[i])
	}
	return first
}

// visible returns the part of a line that the pattern sees.
func (s *scanner) visible(line []byte) []byte {
	if last := len(line) - 1; last >= 0 && line[last] == '\r' && !s.pattern.seesCR {
		return line[:last]
	}
	return line
}

func (s *scanner) keep(text string) {
	if s.budget.spend(len(text)) {
		s.lines = append(s.lines, Line{s.number, strings.ToValidUTF8(text, "\uFFFD")})
	}
}
