// Package shellscan lists the commands that a Bash script can run, without
// running it: those in lists, pipes, substitutions and functions, and those
// that wrappers such as env, xargs and sh -c start. What depends on run time
// is marked as unknown, never guessed.
package shellscan

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxScriptBytes = 1 << 20
	maxDepth       = 8    // of scripts within strings
	maxNesting     = 2000 // opening brackets, which the parser follows by recursion
	maxFound       = 64   // places and names in one search
)

// Command is one simple command.
type Command struct {
	// Words is empty for an assignment or a redirection on its own.
	Words []Word
	// Files are the targets of its redirections.
	Files []File
	// Plain means that the words are all there is to it, as written: no variable,
	// substitution, assignment or wrapper, and no output into a file.
	Plain bool
	// Unknown, if set, says why the command that really runs can't be told.
	Unknown string
	// Source is the command as the script has it.
	Source string
}

// File is the target of a redirection.
type File struct {
	Word
	Written bool
}

// Scan parses a script.
func Scan(script string) ([]Command, error) {
	s := new(scanner)
	err := s.script(script, 0, variables{"HOME": "~", "PWD": "."})
	return s.commands, err
}

type scanner struct {
	commands []Command
}

// level is one script: the whole, or one within a string.
type level struct {
	*scanner
	text   string
	depth  int
	values variables
	piped  map[*syntax.Stmt][]Word
}

func (s *scanner) script(text string, depth int, outer variables) error {
	if len(text) > maxScriptBytes || depth > maxDepth || nesting(text) > maxNesting {
		return fmt.Errorf("it is too long or too deeply nested")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err != nil {
		return err
	}
	l := &level{s, text, depth, assignedOnce(file, outer), map[*syntax.Stmt][]Word{}}
	for node := range syntax.Preorder(file) {
		if statement, ok := node.(*syntax.Stmt); ok {
			l.statement(statement)
		}
	}
	return nil
}

func nesting(text string) (deepest int) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '{':
			depth++
			deepest = max(deepest, depth)
		case ')', '}':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

func (l *level) statement(statement *syntax.Stmt) {
	files, document := l.redirections(statement.Redirs)
	command := Command{Files: files, Source: l.source(statement)}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		command.Words = l.words(node)
		command.Plain = l.depth == 0 && len(node.Assigns) == 0 && !slices.ContainsFunc(node.Args, l.values.vanishes) &&
			!slices.ContainsFunc(command.Words, func(w Word) bool { return !w.Literal }) &&
			!slices.ContainsFunc(files, func(f File) bool { return f.Written || !f.Literal })
		input := stdin{document: document}
		if document == nil && len(files) == 0 {
			input.paths = l.piped[statement]
		}
		l.add(command, input, 0)
		// If which finds nothing, the next word is the program.
		if words := command.Words; len(words) > 1 && strings.HasPrefix(words[0].Text, located) && words[1].Known && !words[1].Glob {
			l.add(Command{Words: words[1:], Source: command.Source}, input, 1)
		}
	case *syntax.BinaryCmd:
		if call, ok := node.X.Cmd.(*syntax.CallExpr); ok && node.Op == syntax.Pipe {
			if words := l.words(call); len(words) > 0 && words[0].Program() == "find" {
				_, l.piped[node.Y] = find(words[1:])
			}
		}
		if len(files) > 0 {
			l.commands = append(l.commands, command)
		}
	case *syntax.DeclClause, *syntax.LetClause, *syntax.ArithmCmd, *syntax.ForClause, *syntax.FuncDecl:
		// These can change what a later word means, as PATH=. does.
		l.commands = append(l.commands, command)
	default:
		if len(files) > 0 {
			l.commands = append(l.commands, command)
		}
	}
}

func (l *level) words(call *syntax.CallExpr) (words []Word) {
	for _, arg := range call.Args {
		if !l.values.vanishes(arg) {
			words = append(words, l.values.expand(arg)...)
		}
	}
	return words
}

func (l *level) source(statement *syntax.Stmt) string {
	end := statement.End()
	if statement.Cmd != nil {
		end = statement.Cmd.End()
	}
	from, to := int(statement.Pos().Offset()), int(end.Offset())
	return strings.TrimRight(l.text[min(from, to, len(l.text)):min(to, len(l.text))], "; ")
}

// redirections returns the files that a statement opens, and its here-document if it has one.
func (l *level) redirections(redirects []*syntax.Redirect) (files []File, input *Word) {
	for _, r := range redirects {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = &Word{Known: true}
			if r.Hdoc != nil {
				input = new(l.values.document(r.Hdoc))
			}
		case syntax.WordHdoc:
			input = new(l.values.word(r.Word))
		default:
			target := l.values.word(r.Word)
			descriptor := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && target.Known && strings.Trim(target.Text, "0123456789-") == ""
			if !descriptor && (!target.Known || target.Text != "/dev/null") {
				files = append(files, File{target, r.Op != syntax.RdrIn})
			}
		}
	}
	return files, input
}

// add lists a command, and then whatever it starts.
func (l *level) add(command Command, input stdin, wrappers int) {
	if len(command.Words) > 0 && (command.Words[0].Program() == "" || command.Words[0].Glob) {
		command.Unknown = "its program is only known when it runs"
	}
	if wrappers > maxDepth {
		command.Unknown = "it has too many wrappers"
	}
	var started launch
	if command.Unknown == "" && len(command.Words) > 0 {
		started = unwrap(command.Words, input)
		command.Unknown = started.unknown
	}
	index := len(l.commands)
	l.commands = append(l.commands, command)
	for _, words := range started.commands {
		l.add(Command{Words: words, Source: command.Source}, input, wrappers+1)
	}
	if started.script == nil {
		return
	}
	if !started.script.Known {
		l.commands[index].Unknown = "the script that it runs is only known when it runs"
	} else if err := l.script(started.script.Text, l.depth+1, l.values); err != nil {
		l.commands[index].Unknown = "the script that it runs can't be read: " + err.Error()
	}
}
