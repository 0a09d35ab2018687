package shellscan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxBraces bounds the words that brace expansion may make, which double with each pair.
	maxBraces = 8
	// maxValue bounds a variable, which can double with each assignment.
	maxValue = 4096
	// maxVariables bounds those that are followed, as each script within a string gets a copy.
	maxVariables = 128
)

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
	// Within is the folder in which find comes upon a word that is not Known.
	Within string

	// splits means that a part that is not known may become several words.
	splits bool
	// script is how a shell would read a word with a placeholder of find or xargs in it.
	script string
}

// Program is the word without its folder, or "" if that is not known.
func (w Word) Program() string {
	switch {
	case w.Known:
		return path.Base(w.Text)
	case !w.splits && strings.Contains(w.Suffix, "/"):
		return path.Base(w.Suffix)
	}
	return ""
}

// variables are those that a script sets exactly once, to a known value.
type variables map[string]string

// These stand for a path that mktemp makes, and for the folder in which a program is found.
const (
	temporary = "/tmp/tmp.XXXXXXXXXX"
	located   = "/$PATH/"
)

func assignedOnce(file *syntax.File, outer variables) variables {
	values, counts := maps.Clone(outer), map[string]int{}
	var assignments []*syntax.Assign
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
			if node.Value != nil && !node.Append && node.Index == nil {
				assignments = append(assignments, node)
			}
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return counts[name] != 1 })
	for _, a := range assignments {
		if len(values) == maxVariables {
			break
		}
		// A value with a space or a wildcard could become several words.
		if value := values.word(a.Value); counts[a.Name.Value] == 1 && value.Known && len(value.Text) <= maxValue && !strings.ContainsAny(value.Text, " \t\n*?[") {
			values[a.Name.Value] = value.Text
		}
	}
	return values
}

// vanishes reports whether a word is only empty variables without quotes, which leave no argument.
func (v variables) vanishes(word *syntax.Word) bool {
	for _, part := range word.Parts {
		if _, ok := part.(*syntax.ParamExp); !ok {
			return false
		}
	}
	w := v.word(word)
	return w.Known && w.Text == ""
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
	return b.build(word, "")
}

// document reads a here-document, where only a few characters are special.
func (v variables) document(word *syntax.Word) Word {
	b := builder{values: v, word: Word{Known: true}}
	return b.build(word, "$`\\")
}

type builder struct {
	values variables
	word   Word
	known  strings.Builder // since the last part that was not
	quoted bool
}

func (b *builder) build(word *syntax.Word, escapable string) Word {
	if b.parts(word.Parts, escapable); b.word.Known {
		b.word.Text = b.known.String()
	} else {
		b.word.Suffix = b.known.String()
	}
	return b.word
}

// parts adds to the word. Escapable lists what a backslash escapes within quotes; outside them it is empty.
func (b *builder) parts(parts []syntax.WordPart, escapable string) {
	for _, part := range parts {
		b.quoted = escapable != ""
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(part.Value, escapable)
		case *syntax.DblQuoted:
			b.parts(part.Parts, "$`\"\\")
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				b.substitute("", false)
			} else {
				b.known.WriteString(part.Value)
			}
		case *syntax.ParamExp:
			bare := part.Param != nil && (part.Short || part.End().Offset()-part.Pos().Offset() == uint(len(part.Param.Value)+len("${}")))
			b.quoted = b.quoted && part.Index == nil && part.Names == 0 && (part.Param == nil || part.Param.Value != "@")
			if !bare {
				b.substitute("", false)
				continue
			}
			value, known := b.values[part.Param.Value]
			b.substitute(value, known)
		case *syntax.CmdSubst:
			b.substitute(output(part))
		default:
			b.substitute("", false)
		}
	}
}

func (b *builder) substitute(value string, known bool) {
	b.word.Literal = false
	if known {
		b.known.WriteString(value)
		return
	}
	if b.word.Known {
		b.word.Text = b.known.String()
	}
	b.known.Reset()
	b.word.Known, b.word.splits = false, b.word.splits || !b.quoted
}

func (b *builder) literal(raw, escapable string) {
	lastBracket := strings.LastIndexByte(raw, ']')
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\' && i+1 < len(raw) && (escapable == "" || strings.IndexByte(escapable, raw[i+1]) >= 0):
			i++
		case escapable == "" && (c == '*' || c == '?' || c == '[' && i < lastBracket):
			b.word.Glob = true
		}
		b.known.WriteByte(raw[i])
	}
}

// output stands for what a few well-known commands print.
func output(substitution *syntax.CmdSubst) (text string, known bool) {
	if len(substitution.Stmts) != 1 {
		return "", false
	}
	call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "", false
	}
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = arg.Lit()
	}
	last := len(words) - 1
	switch line, start := strings.Join(words, " "), strings.Join(words[:last], " "); {
	case words[0] == "mktemp":
		return temporary, true
	case line == "pwd":
		return ".", true
	case line == "go env GOPATH":
		return "~/go", true
	case line == "git branch --show-current" || line == "git rev-parse --abbrev-ref HEAD" || line == "git rev-parse HEAD":
		return "HEAD", true
	case start == "which" || start == "command -v" || start == "type -P":
		return located + words[last], words[last] != "" && !strings.ContainsAny(words[last], `/\*?[{`)
	}
	return "", false
}
