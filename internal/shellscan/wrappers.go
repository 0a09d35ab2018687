package shellscan

import (
	"slices"
	"strings"
)

// launch is what a command starts.
type launch struct {
	commands [][]Word
	script   *Word
	unknown  string
}

// wrapper describes a program that runs the command that follows its options.
type wrapper struct {
	valued   string // the options that take the next word, with spaces between
	operands int    // the words between the options and the command
}

var wrappers = map[string]wrapper{
	"builtin": {}, "busybox": {}, "command": {}, "nohup": {}, "setsid": {}, "unbuffer": {},
	"chrt":    {operands: 1},
	"doas":    {valued: "-u -C"},
	"env":     {valued: "-u --unset -C --chdir -a --argv0"},
	"exec":    {valued: "-a"},
	"flock":   {valued: "-w --timeout -E --conflict-exit-code", operands: 1},
	"ionice":  {valued: "-c --class -n --classdata"},
	"nice":    {valued: "-n --adjustment"},
	"stdbuf":  {valued: "-i -o -e --input --output --error"},
	"sudo":    {valued: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U"},
	"taskset": {operands: 1},
	"time":    {valued: "-f --format -o --output"},
	"timeout": {valued: "-k --kill-after -s --signal", operands: 1},
	"watch":   {valued: "-n --interval"},
	"xargs":   {valued: "-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s --max-chars"},
}

// stdin is what a command reads, as far as that is known.
type stdin struct {
	document *Word
	paths    []Word // that find pipes to it
}

func unwrap(words []Word, input stdin) launch {
	program, args := words[0].Program(), words[1:]
	switch program {
	case "bash", "sh", "dash", "zsh", "ksh", "ash":
		return shell(args, input.document)
	case "eval":
		return launch{script: joined(args)}
	case "trap":
		if args = skipOptions(args, ""); len(args) > 1 {
			return launch{script: &args[0]}
		}
	case "alias":
		return launch{unknown: "it changes what later words mean"}
	case "find":
		commands, _ := find(args)
		return launch{commands: commands}
	}
	w, ok := wrappers[program]
	if !ok {
		return launch{}
	}
	rest := skipOptions(args, w.valued)
	options := args[:len(args)-len(rest)]
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(options, func(o Word) bool { return hasPrefix(o, prefixes...) })
	}
	rest = rest[min(w.operands, len(rest)):]
	for len(rest) > 0 && strings.Contains(rest[0].Text, "=") {
		rest = rest[1:]
	}
	switch {
	case program == "env" && has("-S", "--split-string"):
		return launch{unknown: "env -S makes up its own command"}
	case len(rest) == 0, program == "command" && has("-v", "-V"):
		return launch{}
	case program == "watch":
		return launch{script: joined(rest)}
	case program == "flock" && rest[0].Text == "-c":
		return launch{script: joined(rest[1:])}
	case program == "xargs":
		rest = xargs(options, rest, input.paths)
	}
	return launch{commands: [][]Word{rest}}
}

func skipOptions(args []Word, valued string) []Word {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		option := args[0].Text
		args = args[1:]
		if option == "--" {
			break
		}
		if len(args) > 0 && slices.Contains(strings.Fields(valued), option) {
			args = args[1:]
		}
	}
	return args
}

func joined(words []Word) *Word {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.Text + " ")
	}
	return &Word{Text: text.String(), Known: !slices.ContainsFunc(words, func(w Word) bool { return !w.Known })}
}

// shell finds the script after -c or on standard input. A script in a file is a program like any other.
func shell(args []Word, input *Word) launch {
	rest := skipOptions(args, "-o -O -eo -euo -euxo --rcfile --init-file")
	var hasScript, readsInput bool // -c and -s
	for _, option := range args[:len(args)-len(rest)] {
		if option.Text == "--version" || option.Text == "--help" {
			return launch{}
		}
		if option.Text != "-" && !strings.HasPrefix(option.Text, "--") && strings.HasPrefix(option.Text, "-") {
			hasScript, readsInput = hasScript || strings.Contains(option.Text, "c"), readsInput || strings.Contains(option.Text, "s")
		}
	}
	switch {
	case len(rest) > 0 && hasScript && rest[0].script != "":
		return launch{script: &Word{Text: rest[0].script, Known: true}}
	case len(rest) > 0 && hasScript:
		return launch{script: &rest[0]}
	case len(rest) > 0 && !readsInput && (rest[0].Known || rest[0].Suffix != ""):
		return launch{}
	case input != nil:
		return launch{script: input}
	}
	return launch{script: &Word{}}
}

// xargs gives a command the words that it reads, if they are known.
func xargs(options, command, read []Word) []Word {
	if read == nil || slices.ContainsFunc(options, func(o Word) bool { return hasPrefix(o, "-a", "--arg-file", "-d", "--delimiter") }) {
		read = []Word{{}}
	}
	for i, option := range options {
		placeholder, replaces := strings.CutPrefix(option.Text, "-I")
		if replaces && placeholder == "" && i+1 < len(options) {
			placeholder = options[i+1].Text
		} else if option.Text == "-i" || option.Text == "--replace" {
			placeholder, replaces = "{}", true
		}
		if replaces && placeholder != "" {
			return fill(command, placeholder, read)
		}
	}
	return slices.Concat(command, read)
}

func hasPrefix(w Word, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(w.Text, prefix) })
}
