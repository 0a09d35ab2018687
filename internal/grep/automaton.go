package grep

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxAutomatonBytes bounds one worker's states; past it they are built afresh.
const maxAutomatonBytes = 2 << 20

// automaton says whether a line matches. It runs the program that regexp/syntax
// compiled, but remembers each step, so that a byte costs one table lookup.
// Unlike regexp it knows Unicode word boundaries and takes a line in pieces.
type automaton struct {
	ctx     context.Context
	program *syntax.Prog
	start   *state
	states  map[string]*state
	bytes   int
	seen    []bool
	stack   []uint32
	next    []uint32
}

// state is the set of places in the program that the text so far has reached.
type state struct {
	ascii  [utf8.RuneSelf]*state
	others map[rune]*state
	places []uint32
	after  preceding
}

type preceding uint8

const (
	nothing preceding = iota
	wordRune
	otherRune
)

// The two final states.
var matched, failed = new(state), new(state)

func newAutomaton(ctx context.Context, program *syntax.Prog) *automaton {
	a := &automaton{ctx: ctx, program: program, seen: make([]bool, len(program.Inst))}
	a.reset()
	return a
}

func (a *automaton) reset() { a.start, a.states, a.bytes = &state{}, map[string]*state{}, 0 }

// matches tests a whole line, given without its ending.
func (a *automaton) matches(line []byte) bool { return a.finish(a.feed(a.start, line)) }

// finish ends the line that led to s.
func (a *automaton) finish(s *state) bool { return a.feed(s, []byte{'\n'}) == matched }

// feed advances from s over text, which must not end inside a character.
func (a *automaton) feed(s *state, text []byte) *state {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf && s.ascii[c] != nil {
			s = s.ascii[c]
			i++
			continue
		}
		if s == matched || s == failed { // their tables stay empty
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		next := s.others[r]
		if next == nil {
			next = a.learn(s, r)
		}
		s = next
	}
	return s
}

func (a *automaton) learn(s *state, r rune) *state {
	if a.ctx.Err() != nil {
		return failed
	}
	if a.bytes > maxAutomatonBytes {
		a.reset()
	}
	next := a.step(s, r)
	if r < utf8.RuneSelf {
		s.ascii[r] = next
		return next
	}
	if s.others == nil {
		s.others = map[rune]*state{}
	}
	s.others[r] = next
	a.bytes += 32
	return next
}

// step works out where r leads from s. A newline stands for the end of the line.
func (a *automaton) step(s *state, r rune) *state {
	holds := assertions(s.after, r)
	clear(a.seen)
	a.next = a.next[:0]
	a.stack = append(append(a.stack[:0], s.places...), uint32(a.program.Start))
	for len(a.stack) > 0 {
		at := a.stack[len(a.stack)-1]
		a.stack = a.stack[:len(a.stack)-1]
		if a.seen[at] {
			continue
		}
		a.seen[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			a.stack = append(a.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			a.stack = append(a.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				a.stack = append(a.stack, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				a.next = append(a.next, inst.Out)
			}
		}
	}
	switch {
	case r == '\n', len(a.next) == 0 && a.program.StartCond()&(syntax.EmptyBeginLine|syntax.EmptyBeginText) != 0:
		return failed
	case holds&beforeWord != 0:
		return a.intern(wordRune)
	}
	return a.intern(otherRune)
}

// intern returns the one state for the places in a.next.
func (a *automaton) intern(after preceding) *state {
	slices.Sort(a.next)
	places := slices.Compact(a.next)
	key := []byte{byte(after)}
	for _, place := range places {
		key = binary.AppendUvarint(key, uint64(place))
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{places: slices.Clone(places), after: after}
		a.states[string(key)] = s
		a.bytes += 1200 + 4*len(places) + len(key)
	}
	return s
}

// assertions returns what is true between the preceding character and r.
func assertions(before preceding, r rune) (holds syntax.EmptyOp) {
	switch before {
	case nothing:
		holds |= syntax.EmptyBeginLine | syntax.EmptyBeginText
	case wordRune:
		holds |= afterWord
	}
	if r == '\n' {
		holds |= syntax.EmptyEndLine | syntax.EmptyEndText
	} else if isWord(r) {
		holds |= beforeWord
	}
	if (holds&afterWord != 0) != (holds&beforeWord != 0) {
		return holds | syntax.EmptyWordBoundary
	}
	return holds | syntax.EmptyNoWordBoundary
}
