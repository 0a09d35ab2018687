package shellscan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxBraces bounds the words that brace expansion may make, which double with each pair.
const maxBraces = 8

// Word is one argument, without its quotes.
type Word struct {
	// Text is the whole word if it is Known, and otherwise its known start.
	Text  string
	Known bool
	// Suffix is the known end of a word that is not Known.
	Suffix string
	// Literal means that it is known without following a variable.
	Literal bool
	// Glob means that the shell may replace it with names of files.
	Glob bool
}

// Program is the word without its folder.
func (w Word) Program() string { return path.Base(w.Text) }

// variables are those that a script sets exactly once, to a known value.
type variables map[string]string

// temporary stands for a path that mktemp makes.
const temporary = "/tmp/tmp.XXXXXXXXXX"

func assignedOnce(file *syntax.File, outer variables) variables {
	values, counts := maps.Clone(outer), map[string]int{}
	for name := range outer {
		counts[name] = 1
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.WordIter:
			counts[node.Name.Value] += 2
		case *syntax.CallExpr:
			if len(node.Args) > 0 && slices.Contains([]string{"read", "printf", "mapfile", "readarray", "getopts", "unset"}, node.Args[0].Lit()) {
				for _, arg := range node.Args[1:] {
					counts[arg.Lit()] += 2
				}
			}
		case *syntax.Assign:
			if node.Name == nil {
				continue
			}
			counts[node.Name.Value]++
			if node.Value == nil || node.Append || node.Index != nil {
				continue
			}
			// A value with a space or a wildcard could become several words.
			if value := (variables{}).word(node.Value); value.Known && !strings.ContainsAny(value.Text, " \t\n*?[") {
				values[node.Name.Value] = value.Text
			}
		}
	}
	for name := range values {
		if counts[name] != 1 {
			delete(values, name)
		}
	}
	return values
}

// expand applies brace expansion, which makes several words of one.
func (v variables) expand(word *syntax.Word) []Word {
	braces := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if braces == 0 || braces <= maxBraces && !syntax.SplitBraces(split) {
		return []Word{v.word(word)}
	}
	var words []Word
	if braces <= maxBraces {
		for one, err := range expand.BracesSeq(nil, split) {
			if err != nil || len(words) == 1<<maxBraces {
				return []Word{{}}
			}
			words = append(words, v.word(one))
		}
		return words
	}
	return []Word{{}}
}

func (v variables) word(word *syntax.Word) Word {
	b := builder{values: v, word: Word{Known: true, Literal: true}}
	b.parts(word.Parts, "")
	return b.word
}

// document reads a here-document, where only a few characters are special.
func (v variables) document(word *syntax.Word) Word {
	b := builder{values: v, word: Word{Known: true}}
	b.parts(word.Parts, "$`\\")
	return b.word
}

type builder struct {
	values variables
	word   Word
}

func (b *builder) text(text string) {
	if b.word.Known {
		b.word.Text += text
	} else {
		b.word.Suffix += text
	}
}

// parts adds to the word. Escapable lists what a backslash escapes within quotes; outside them it is empty.
func (b *builder) parts(parts []syntax.WordPart, escapable string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(part.Value, escapable)
		case *syntax.DblQuoted:
			b.parts(part.Parts, "$`\"\\")
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				b.substitute("", false)
			} else {
				b.text(part.Value)
			}
		case *syntax.ParamExp:
			bare := part.Param != nil && (part.Short || part.End().Offset()-part.Pos().Offset() == uint(len(part.Param.Value)+len("${}")))
			if !bare {
				b.substitute("", false)
				continue
			}
			value, known := b.values[part.Param.Value]
			b.substitute(value, known)
		case *syntax.CmdSubst:
			b.substitute(temporary, runsMktemp(part))
		default:
			b.substitute("", false)
		}
	}
}

func (b *builder) substitute(value string, known bool) {
	b.word.Literal = false
	if known {
		b.text(value)
	} else {
		b.word.Known, b.word.Suffix = false, ""
	}
}

func (b *builder) literal(raw, escapable string) {
	var out strings.Builder
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\' && i+1 < len(raw) && (escapable == "" || strings.IndexByte(escapable, raw[i+1]) >= 0):
			i++
		case escapable == "" && (c == '*' || c == '?' || c == '[' && strings.Contains(raw[i:], "]")):
			b.word.Glob = true
		}
		out.WriteByte(raw[i])
	}
	b.text(out.String())
}

func runsMktemp(substitution *syntax.CmdSubst) bool {
	if len(substitution.Stmts) != 1 {
		return false
	}
	call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "mktemp"
}
