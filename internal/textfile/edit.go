package textfile

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

var (
	// ErrNoMatch means that the text to replace is not there. The message says what is.
	ErrNoMatch = errors.New("the text to replace was not found")
	// ErrAmbiguous means that the text to replace is there more than once. The message says where.
	ErrAmbiguous = errors.New("the text to replace is not unique")
	// ErrTooLarge means that the outcome would pass the limit given.
	ErrTooLarge = errors.New("the file would grow past the size limit")
	// ErrLossy means that a change would store U+FFFD in place of the bytes that it stands for.
	ErrLossy = errors.New("each \uFFFD stands for a byte that isn't UTF-8 and cannot be retyped or moved; " +
		"change the text on either side separately, or use a command")
)

// Replace puts fresh for old in the view of text. Old must occur once, unless all
// is set. The outcome may be up to about limit bytes long.
func Replace(text, old, fresh string, all bool, limit int64) (string, error) {
	view, old, fresh := View(text), View(old), View(fresh)
	first := strings.Index(view, old)
	switch {
	case old == "":
		return "", fmt.Errorf("%w, as it is empty", ErrNoMatch)
	case first < 0:
		return "", fmt.Errorf("%w.%s", ErrNoMatch, explainMiss(view, old, fresh))
	case !all && strings.Contains(view[first+1:], old): // overlapping matches count
		return "", fmt.Errorf("%w: %s", ErrAmbiguous, listMatches(view, old))
	case int64(len(text))+int64(strings.Count(view, old))*int64(len(fresh)-len(old)) > limit:
		return "", ErrTooLarge
	case view == text:
		return strings.ReplaceAll(text, old, fresh), nil
	}
	s, edits := newSplicer(text), differences(old, fresh)
	for at := range matches(view, old, len(old)) {
		s.apply(at, edits)
	}
	return s.finish()
}

// Rewrite gives text the view of content. Content that has CRLF in it has
// chosen its own line endings, and is taken as it is if that loses no bytes.
func (d Document) Rewrite(content string) (Document, error) {
	if d.mark != "" {
		content = strings.TrimPrefix(content, utf8Mark)
	}
	view := View(d.Text)
	standsForBytes := strings.Contains(content, replacement) && !utf8.ValidString(d.Text)
	if view == d.Text || strings.Contains(content, "\r\n") && !standsForBytes {
		d.Text = content
		return d, nil
	}
	s := newSplicer(d.Text)
	s.apply(0, differences(view, View(content)))
	var err error
	d.Text, err = s.finish()
	return d, err
}

// matches yields the offsets of old, each at least step after the last.
func matches(view, old string, step int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += step {
			i := strings.Index(view[from:], old)
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}

// differences narrows a change to the parts of lines that differ.
func differences(old, fresh string) []udiff.Edit {
	var edits []udiff.Edit
	for _, block := range LineEdits(old, fresh) {
		was, now := strings.SplitAfter(old[block.Start:block.End], "\n"), strings.SplitAfter(block.New, "\n")
		if len(was) != len(now) {
			was, now = []string{old[block.Start:block.End]}, []string{block.New}
		}
		at := block.Start
		for i, line := range was {
			if head, tail := shared(line, now[i]); line != now[i] {
				edits = append(edits, udiff.Edit{Start: at + head, End: at + len(line) - tail, New: now[i][head : len(now[i])-tail]})
			}
			at += len(line)
		}
	}
	return edits
}

// shared measures the whole characters that a and b have in common at each end. The two never overlap.
func shared(a, b string) (head, tail int) {
	const stride = 256 // comparing strings is many times faster than a loop over bytes
	most := min(len(a), len(b))
	for head+stride <= most && a[head:head+stride] == b[head:head+stride] {
		head += stride
	}
	for head < most && a[head] == b[head] {
		head++
	}
	for head > 0 && head < len(a) && !utf8.RuneStart(a[head]) {
		head--
	}
	for head+tail+stride <= most && a[len(a)-tail-stride:len(a)-tail] == b[len(b)-tail-stride:len(b)-tail] {
		tail += stride
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return head, tail
}

// A splicer makes edits of the view, in ascending order, in the text behind it.
type splicer struct {
	text    string
	valid   bool
	out     strings.Builder
	at      int // how much of the text has been passed
	viewAt  int // the same place in the view
	newline int // the line break that was last looked up
	ending  string
	err     error
}

func newSplicer(text string) *splicer {
	s := &splicer{text: text, valid: utf8.ValidString(text), newline: -1}
	s.out.Grow(len(text))
	return s
}

// apply makes edits whose offsets count from base.
func (s *splicer) apply(base int, edits []udiff.Edit) {
	for _, edit := range edits {
		s.out.WriteString(s.pass(base + edit.Start))
		near := s.at
		if edit.Start == edit.End && edit.Start > 0 {
			near-- // inserted lines end like the one that they follow
		}
		s.pass(base + edit.End)
		if !s.valid && strings.Contains(edit.New, replacement) {
			s.err = ErrLossy
		}
		s.out.WriteString(strings.ReplaceAll(edit.New, "\n", s.endingAt(near)))
	}
}

// pass moves on to an offset of the view and returns the text on the way.
func (s *splicer) pass(to int) string {
	from := s.at
	for s.viewAt < to {
		stored, seen := 1, 1
		if b := s.text[s.at]; b == '\r' && strings.HasPrefix(s.text[s.at:], "\r\n") {
			stored = 2
		} else if b >= utf8.RuneSelf && !s.valid {
			var r rune
			r, stored = utf8.DecodeRuneInString(s.text[s.at:])
			seen = utf8.RuneLen(r)
		}
		s.at, s.viewAt = s.at+stored, s.viewAt+seen
	}
	return s.text[from:s.at]
}

// endingAt is how the line at an offset ends, or for an open last line, the one before it.
func (s *splicer) endingAt(offset int) string {
	if offset <= s.newline {
		return s.ending
	}
	end := strings.IndexByte(s.text[offset:], '\n')
	if end >= 0 {
		end += offset
		s.newline = end
	} else {
		end, s.newline = strings.LastIndexByte(s.text, '\n'), len(s.text)
	}
	if s.ending = "\n"; end > 0 && s.text[end-1] == '\r' {
		s.ending = "\r\n"
	}
	return s.ending
}

func (s *splicer) finish() (string, error) {
	s.out.WriteString(s.text[s.at:])
	return s.out.String(), s.err
}
