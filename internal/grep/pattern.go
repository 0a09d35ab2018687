package grep

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
)

// Limits on a pattern.
const (
	maxPatternBytes = 32 << 10
	maxInstructions = 50_000
)

// Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	// required lists choices, most telling first: a matching line holds a literal of each.
	required []choice
	// seesCR is set if the pattern names a carriage return; else CRLF is one line ending.
	seesCR bool
}

// Compile reads a regular expression in ripgrep's syntax.
func Compile(source string) (*Pattern, error) {
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxPatternBytes)
	}
	translated, err := translate(source)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return nil, explain(source, err)
	}
	if names(tree, '\n') {
		return nil, errors.New(`a pattern matches within one line, so it cannot hold \n`)
	}
	groups := tree.CapNames()
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	if err != nil || len(program.Inst) > maxInstructions {
		return nil, errors.New("the pattern is too large once its repetitions are written out")
	}
	markWordEdges(program, groups)
	return &Pattern{program: program, required: requiredLiterals(tree), seesCR: names(tree, '\r')}, nil
}

func names(re *syntax.Regexp, r rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, r) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return names(sub, r) })
}

// explain words a syntax error in terms of what the caller wrote, not of its translation.
func explain(source string, err error) error {
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	for _, opening := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.HasPrefix(bad.Expr, opening) {
			return fmt.Errorf("look-around such as %s...) is not supported", opening)
		}
	}
	where := bad.Expr
	if !strings.Contains(source, where) {
		where = source
	}
	return fmt.Errorf("%s: `%s` (put a backslash before a character to match it literally)", bad.Code, where)
}

// Go has no \< or \>. They pass through its parser as empty groups of these
// names, which then become assertions that only our automaton knows.
const (
	wordStart = "dsh_word_start"
	wordEnd   = "dsh_word_end"

	beforeWord syntax.EmptyOp = 1 << 6
	afterWord  syntax.EmptyOp = 1 << 7
)

func markWordEdges(program *syntax.Prog, groups []string) {
	edges := map[string]syntax.EmptyOp{wordStart: beforeWord, wordEnd: afterWord}
	for i, inst := range program.Inst {
		if inst.Op != syntax.InstCapture {
			continue
		}
		if edge, ok := edges[groups[inst.Arg/2]]; ok {
			program.Inst[i] = syntax.Inst{Op: syntax.InstEmptyWidth, Out: inst.Out, Arg: uint32(edge)}
		}
	}
}
