package grep

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unicodeClass gives \d, \s and \w their meaning in ripgrep; Go's are ASCII only.
func unicodeClass(letter rune) string {
	switch letter {
	case 'd':
		return `\p{Nd}`
	case 's':
		return `\t-\r\x{85}\p{Z}`
	}
	return `\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}`
}

func isWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Join_Control)
}

// translator rewrites ripgrep's syntax as Go's. What Go would silently read
// another way is either rewritten or refused.
type translator struct {
	rest    string
	out     strings.Builder
	verbose bool // (?x): spaces and comments mean nothing
}

func translate(source string) (string, error) {
	t := &translator{rest: source}
	var outer []bool // verbose outside each open group
	for t.rest != "" {
		var err error
		switch r := t.next(); {
		case r == '\\':
			err = t.escape(false)
		case r == '[':
			err = t.class()
		case r == '(':
			outer = append(outer, t.verbose)
			var closed bool
			if closed, err = t.group(); closed {
				outer = outer[:len(outer)-1]
			}
		case r == ')' && len(outer) > 0:
			t.verbose, outer = outer[len(outer)-1], outer[:len(outer)-1]
			t.out.WriteRune(r)
		case t.verbose && r == '#':
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case !t.verbose || !unicode.IsSpace(r):
			t.out.WriteRune(r)
		}
		if err != nil {
			return "", err
		}
	}
	return t.out.String(), nil
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) skip(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

// group follows "(" and takes out the flags that Go lacks. It reports whether
// the group held only flags, and so is closed already.
func (t *translator) group() (closed bool, err error) {
	after := strings.TrimLeft(strings.TrimPrefix(t.rest, "?"), "imsUuxR-")
	if !strings.HasPrefix(t.rest, "?") || after == "" || after[0] != ':' && after[0] != ')' {
		t.out.WriteByte('(')
		return false, nil
	}
	on, off, _ := strings.Cut(t.rest[1:len(t.rest)-len(after)], "-")
	if strings.Contains(off, "u") {
		return false, errors.New("(?-u) is not supported; for ASCII, use a class such as [[:word:]]")
	}
	t.verbose = (t.verbose || strings.Contains(on, "x")) && !strings.Contains(off, "x")
	flags := strings.TrimSuffix(strings.NewReplacer("x", "", "u", "", "R", "").Replace(on+"-"+off), "-")
	t.out.WriteString("(?" + flags + after[:1])
	t.rest = after[1:]
	return after[0] == ')', nil
}

func (t *translator) escape(inClass bool) error {
	if t.rest == "" {
		return errors.New("the pattern ends in a backslash")
	}
	switch r := t.next(); {
	case strings.ContainsRune("dswDSW", r):
		return t.perlClass(r, inClass)
	case r >= '0' && r <= '9':
		return fmt.Errorf(`backreferences such as \%c are not supported`, r)
	case r == 'u' || r == 'U':
		t.codePoint(r)
	case (r == 'p' || r == 'P') && t.skip("{"):
		_ = t.skip("sc=") || t.skip("script=") || t.skip("Script=") || t.skip("gc=")
		fmt.Fprintf(&t.out, `\%c{`, r)
	case !inClass && (r == '<' || r == 'b' && t.skip("{start}")):
		t.out.WriteString(`(?:\b(?P<` + wordStart + `>))`)
	case !inClass && (r == '>' || r == 'b' && t.skip("{end}")):
		t.out.WriteString(`(?:\b(?P<` + wordEnd + `>))`)
	case r == 'b' && (t.skip("{start-half}") || t.skip("{end-half}")):
		return errors.New(`half word boundaries are not supported; use \b`)
	case r == 'Q':
		return errors.New(`\Q is not supported; put a backslash before each special character`)
	default:
		t.out.WriteString(`\` + string(r))
	}
	return nil
}

func (t *translator) codePoint(letter rune) {
	t.out.WriteString(`\x`)
	if strings.HasPrefix(t.rest, "{") {
		return
	}
	digits := 4
	if letter == 'U' {
		digits = 8
	}
	digits = min(digits, len(t.rest))
	t.out.WriteString("{" + t.rest[:digits] + "}")
	t.rest = t.rest[digits:]
}

func (t *translator) perlClass(letter rune, inClass bool) error {
	members, negated := unicodeClass(unicode.ToLower(letter)), unicode.IsUpper(letter)
	switch {
	case !inClass && negated:
		t.out.WriteString("[^" + members + "]")
	case !inClass:
		t.out.WriteString("[" + members + "]")
	case !negated:
		t.out.WriteString(members)
		if t.skip("-") { // never the start of a range
			t.out.WriteString(`\-`)
		}
	default:
		complement, err := syntax.Parse("[^"+members+"]", syntax.Perl)
		if err != nil {
			return err
		}
		for i := 0; i < len(complement.Rune); i += 2 {
			fmt.Fprintf(&t.out, `\x{%x}-\x{%x}`, complement.Rune[i], complement.Rune[i+1])
		}
	}
	return nil
}

// class follows "[".
func (t *translator) class() error {
	t.out.WriteByte('[')
	for _, opening := range []string{"^", "]"} {
		if t.skip(opening) {
			t.out.WriteString(opening)
		}
	}
	for t.rest != "" {
		if t.skip("&&") || t.skip("~~") || t.skip("--") {
			return errors.New("the class operators &&, -- and ~~ are not supported")
		}
		switch r := t.next(); {
		case r == '\\':
			if err := t.escape(true); err != nil {
				return err
			}
		case r == '[':
			name, rest, ok := strings.Cut(t.rest, ":]")
			if !ok || !strings.HasPrefix(name, ":") {
				return errors.New(`a class inside a class is not supported; write \[ for a bracket`)
			}
			t.out.WriteString("[" + name + ":]")
			t.rest = rest
		case r == ']':
			t.out.WriteRune(r)
			return nil
		case !t.verbose || !unicode.IsSpace(r):
			t.out.WriteRune(r)
		}
	}
	return nil // the parser reports the missing bracket
}
