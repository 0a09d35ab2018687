package shellscan

import (
	"path"
	"slices"
	"strings"
)

// gitNames stand for what is in a repository's .git, which find enters like any folder.
const gitNames = ".git HEAD index config objects refs heads tags logs pack packed-refs pack-0.pack pack-0.idx 0123456789abcdef"

// valueless are the words of a find expression that take no argument.
const valueless = "-a -and -d -daystart -depth -empty -executable -false -follow -mount -nogroup -noleaf -nouser -prune -quit -readable -true -writable -xdev"

// search reads the arguments of find.
type search struct {
	starts, rest []Word
	commands     [][]Word
	// printed is the paths that it writes out, and opaque whether it writes anything else.
	printed []Word
	opaque  bool
}

// names are patterns of which a file's name matches one. Nil is any name.
type names []Word

// find turns the actions of a search into commands, and says what it prints if that is known.
func find(args []Word) (commands [][]Word, printed []Word) {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E"}, args[0].Text) {
		args = args[1:]
	}
	s := &search{rest: args}
	for len(s.rest) > 0 && !strings.HasPrefix(s.rest[0].Text, "-") && s.rest[0].Text != "(" && s.rest[0].Text != "!" {
		s.starts = append(s.starts, s.next())
	}
	if s.starts == nil {
		s.starts = []Word{{Text: ".", Known: true}}
	}
	matched := s.either(nil, 0)
	for len(s.rest) > 0 { // after a stray bracket
		s.opaque = true
		s.next()
		s.either(nil, 0)
	}
	switch {
	case s.opaque || len(s.commands) > 0:
		return s.commands, nil
	case s.printed == nil:
		return nil, s.paths(matched)
	}
	return nil, s.printed
}

func (s *search) next() (w Word) {
	if len(s.rest) > 0 {
		w, s.rest = s.rest[0], s.rest[1:]
	}
	return w
}

func (s *search) at(texts ...string) bool {
	return len(s.rest) > 0 && slices.Contains(texts, s.rest[0].Text)
}

// either reads alternatives, which only files with the given names reach, and returns the names that pass.
func (s *search) either(given names, depth int) names {
	passing := s.all(given, depth)
	for s.at("-o", "-or", ",") {
		s.next()
		if other := s.all(given, depth); passing == nil || other == nil || len(passing)+len(other) > maxFound {
			passing = nil
		} else {
			passing = slices.Concat(passing, other)
		}
	}
	return passing
}

func (s *search) all(given names, depth int) names {
	for len(s.rest) > 0 && !s.at("-o", "-or", ",", ")") {
		negated := false
		for s.at("!", "-not") {
			negated = true
			s.next()
		}
		if passing := s.term(given, depth); !negated {
			given = passing
		}
	}
	return given
}

func (s *search) term(given names, depth int) names {
	switch word := s.next(); {
	case !word.Known, word.Text == "(" && depth > maxDepth: // it may be any operator
		s.opaque = true
		return nil
	case word.Text == "(":
		defer s.next()
		return s.either(given, depth+1)
	case word.Text == "-name" || word.Text == "-iname":
		if pattern := s.next(); pattern.Known && !mayNameHistory(pattern.Text) {
			return names{pattern}
		}
	case word.Text == "-print" || word.Text == "-print0":
		s.printed = append(s.printed, s.paths(given)...)
	case word.Text == "-delete":
		s.commands = append(s.commands, append([]Word{{Text: "rm", Known: true}, {Text: "-r", Known: true}}, s.paths(given)...))
	case slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, word.Text):
		var command []Word
		for len(s.rest) > 0 && !s.at(";", "+") {
			command = append(command, s.next())
		}
		s.next()
		s.commands = append(s.commands, fill(command, "{}", s.paths(given)))
	case word.Text == "-ls":
		s.opaque = true
	case !slices.Contains(strings.Fields(valueless), word.Text):
		s.opaque = s.opaque || word.Text == "-printf"
		if !s.at("-delete", "-exec", "-execdir", "-o", "-or") { // a test that we don't know may take nothing
			s.next()
		}
	}
	return given
}

// mayNameHistory matches as -iname does, where a wildcard also stands for a leading dot.
func mayNameHistory(pattern string) bool {
	pattern = strings.ReplaceAll(strings.ToLower(pattern), "[!", "[^")
	return slices.ContainsFunc(strings.Fields(strings.ToLower(gitNames)), func(name string) bool {
		matched, err := path.Match(pattern, name)
		return matched || err != nil
	})
}

// paths gives a word for each place and name.
func (s *search) paths(found names) (words []Word) {
	if len(s.starts)*max(len(found), 1) > maxFound {
		return []Word{{}}
	}
	for _, start := range s.starts {
		switch {
		case found == nil && start.Known:
			words = append(words, Word{Within: start.Text, Glob: start.Glob})
		case found == nil:
			words = append(words, start)
		}
		for _, name := range found {
			if start.Known {
				words = append(words, Word{Text: path.Join(start.Text, name.Text), Known: true, Glob: true})
			} else {
				words = append(words, Word{Text: start.Text, Suffix: start.Suffix + "/" + name.Text, Glob: true})
			}
		}
	}
	return words
}

// fill puts words in place of a command's placeholder. A longer word that holds it is not known.
func fill(command []Word, placeholder string, with []Word) (words []Word) {
	for _, w := range command {
		if w.Text == placeholder {
			words = append(words, with...)
			with = []Word{{}} // each is judged once, and the command stays short
			continue
		}
		if before, _, found := strings.Cut(w.Text, placeholder); found && w.Known {
			after := w.Text[strings.LastIndex(w.Text, placeholder)+len(placeholder):]
			w = Word{Text: before, Suffix: after, script: strings.ReplaceAll(w.Text, placeholder, "${_}")}
		}
		words = append(words, w)
	}
	return words
}
