package yamledit

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/internal/yamlfile"
)

var errNoLines = errors.New("the entries have no lines of their own")

// splicer copies a file line by line, swapping the lines of changed entries.
type splicer struct {
	lines   []string
	newline string
	next    int // the first line that is neither copied nor dropped yet
	out     []byte
	err     error
}

// splice turns text, whose root is old, into a text whose root is want.
func splice(text string, old, want *yaml.Node) ([]byte, error) {
	s := &splicer{newline: "\n"}
	if strings.Contains(text, "\r\n") {
		s.newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += s.newline
	}
	s.lines = slices.Collect(strings.Lines(text))
	switch {
	case yamlfile.IsNull(old):
		s.copyUpTo(len(s.lines))
		s.add("", want.Content)
	case isBlock(old):
		s.mapping(old, want, len(s.lines))
		s.copyUpTo(len(s.lines))
	default:
		return nil, errNoLines
	}
	return s.out, s.err
}

// mapping handles a block mapping whose lines stop before end.
func (s *splicer) mapping(old, want *yaml.Node, end int) {
	if old.Content[len(old.Content)-2].Line > end {
		s.err = errNoLines // the parser knows line breaks that we don't
		return
	}
	had, wanted := keyIndex(old), keyIndex(want)
	first := s.lines[old.Content[0].Line-1]
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t\u00a0"))]
	for i := 0; i < len(old.Content); i += 2 {
		key, value, stop := old.Content[i], old.Content[i+1], end
		if i+2 < len(old.Content) {
			stop = old.Content[i+2].Line - 1
		}
		for stop > key.Line && isFiller(s.lines[stop-1]) && !inBlockText(s.lines[stop-1], key, value) {
			stop--
		}
		s.copyUpTo(key.Line - 1)
		switch at, kept := wanted[keyAt(old, i)]; {
		case !kept:
			s.next = stop
		case isBlock(value) && isBlock(want.Content[at+1]):
			s.mapping(value, want.Content[at+1], stop)
		case value != want.Content[at+1]:
			s.next = stop
			s.add(indent, []*yaml.Node{unheaded(key), want.Content[at+1]})
		}
		s.copyUpTo(stop)
	}
	for i := 0; i < len(want.Content); i += 2 {
		if _, kept := had[keyAt(want, i)]; !kept {
			s.add(indent, want.Content[i:i+2])
		}
	}
}

func (s *splicer) copyUpTo(line int) {
	for ; s.next < line; s.next++ {
		s.out = append(s.out, s.lines[s.next]...)
	}
}

// add writes keys and values, which alternate in content.
func (s *splicer) add(indent string, content []*yaml.Node) {
	if len(content) == 0 {
		return
	}
	text, err := render(&yaml.Node{Kind: yaml.MappingNode, Content: content})
	s.err = errors.Join(s.err, err)
	lines := slices.Collect(strings.Lines(string(text)))
	// Comments after an entry are not among the lines that it replaces.
	for len(lines) > 1 && isFiller(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	for _, line := range lines {
		s.out = append(s.out, indent+strings.TrimSuffix(line, "\n")+s.newline...)
	}
}

// unheaded is a key without the comment above it, which is copied as it is.
func unheaded(key *yaml.Node) *yaml.Node {
	out := *key
	out.HeadComment = ""
	return &out
}

func isBlock(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0
}

func isFiller(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// inBlockText reports whether a line that looks like a comment belongs to a
// text, begun with | or >, that ends the entry.
func inBlockText(line string, key, value *yaml.Node) bool {
	if last := len(value.Content) - 1; value.Kind == yaml.MappingNode && last > 0 {
		return inBlockText(line, value.Content[last-1], value.Content[last])
	} else if last >= 0 {
		return inBlockText(line, value, value.Content[last])
	}
	return value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.IndexByte(line, '#') >= key.Column
}
