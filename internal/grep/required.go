package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Bounds on the strings taken from a pattern. A choice costs a pass over the text for each.
const (
	maxProduct      = 16
	maxAlternatives = 64
	maxClassRunes   = 4
	maxLiteralBytes = 64
	maxChoices      = 4
)

// choice is a set of literals of which a matching line holds at least one.
type choice []literal

// requiredLiterals finds what every match of re must hold, most telling first.
// Literals are compared with ASCII case ignored, which can only admit more lines.
func requiredLiterals(re *syntax.Regexp) []choice {
	sets := analyse(re).all()
	slices.SortStableFunc(sets, func(a, b []string) int { return worth(b) - worth(a) })
	var choices []choice
	for _, set := range sets[:min(len(sets), maxChoices)] {
		var c choice
		for _, text := range set {
			c = append(c, newLiteral(text))
		}
		choices = append(choices, c)
	}
	return choices
}

// facts is what is known of the strings that part of a pattern matches.
type facts struct {
	exact []string   // if not nil, the match is one of these
	needs [][]string // otherwise it holds one string of each set
}

func (f facts) all() [][]string {
	if f.exact != nil && !slices.Contains(f.exact, "") {
		return [][]string{f.exact}
	}
	return f.needs
}

// worth ranks sets by their shortest string, and then by how few they hold.
func worth(set []string) int {
	shortest := 12
	for _, s := range set {
		shortest = min(shortest, len(s))
	}
	return shortest*8 - len(set)
}

func analyse(re *syntax.Regexp) facts {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return facts{exact: []string{""}}
	case syntax.OpLiteral:
		parts := make([]facts, len(re.Rune))
		for i, r := range re.Rune {
			parts[i] = oneOf(spellings(r, re.Flags&syntax.FoldCase != 0))
		}
		return sequence(parts)
	case syntax.OpCharClass:
		return oneOf(members(re.Rune))
	case syntax.OpCapture:
		return analyse(re.Sub[0])
	case syntax.OpPlus:
		return facts{needs: analyse(re.Sub[0]).all()}
	case syntax.OpQuest:
		return alternation([]facts{analyse(re.Sub[0]), {exact: []string{""}}})
	case syntax.OpConcat:
		return sequence(analyseEach(re.Sub))
	case syntax.OpAlternate:
		return alternation(analyseEach(re.Sub))
	}
	return facts{}
}

func analyseEach(subs []*syntax.Regexp) []facts {
	parts := make([]facts, len(subs))
	for i, sub := range subs {
		parts[i] = analyse(sub)
	}
	return parts
}

// spellings returns the characters that r matches. The two outside ASCII that
// fold into it are left out, because text that holds them is never filtered.
func spellings(r rune, fold bool) []rune {
	all := []rune{r}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		if other != kelvin && other != longS {
			all = append(all, other)
		}
	}
	return all
}

// members lists a small class, or returns nil.
func members(ranges []rune) (runes []rune) {
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if runes = append(runes, r); len(runes) > maxClassRunes {
				return nil
			}
		}
	}
	return runes
}

func oneOf(runes []rune) facts {
	var set []string
	for _, r := range runes {
		if r == utf8.RuneError || !utf8.ValidRune(r) { // also matches any invalid byte
			return facts{}
		}
		if r < utf8.RuneSelf {
			r = unicode.ToLower(r)
		}
		set = append(set, string(r))
	}
	return facts{exact: distinct(set)}
}

func distinct(set []string) []string {
	slices.Sort(set)
	return slices.Compact(set)
}

// sequence joins runs of exact parts for as long as their product stays small.
func sequence(parts []facts) facts {
	run, whole := facts{exact: []string{""}}, true
	var needs [][]string
	for _, part := range parts {
		if joined := product(run.exact, part.exact); joined != nil {
			run.exact = joined
			continue
		}
		needs, whole = append(append(needs, run.all()...), part.needs...), false
		if run.exact = part.exact; part.exact == nil {
			run.exact = []string{""}
		}
	}
	if whole {
		return run
	}
	return facts{needs: append(needs, run.all()...)}
}

func product(heads, tails []string) (set []string) {
	if len(heads)*len(tails) > max(maxProduct, len(heads), len(tails)) {
		return nil
	}
	for _, head := range heads {
		for _, tail := range tails {
			if len(head)+len(tail) > maxLiteralBytes {
				return nil
			}
			set = append(set, head+tail)
		}
	}
	return distinct(set)
}

func alternation(branches []facts) facts {
	exact := !slices.ContainsFunc(branches, func(f facts) bool { return f.exact == nil })
	var set []string
	for _, branch := range branches {
		switch options := branch.all(); {
		case exact:
			set = append(set, branch.exact...)
		case len(options) == 0:
			return facts{}
		default:
			set = append(set, slices.MaxFunc(options, func(a, b []string) int { return worth(a) - worth(b) })...)
		}
	}
	switch set = distinct(set); {
	case len(set) > maxAlternatives:
		return facts{}
	case exact:
		return facts{exact: set}
	}
	return facts{needs: [][]string{set}}
}

// rarity ranks a byte by how seldom source code holds it.
func rarity(b byte) int {
	const commonestFirst = " e\ttrani0os,clud()f.px/m1g=_h2bv\"y:{}34w6k85"
	if i := strings.IndexByte(commonestFirst, b); i >= 0 {
		return i
	}
	if b >= 0xC0 { // a lead byte is shared by a whole script
		return len(commonestFirst) / 2
	}
	return len(commonestFirst)
}
