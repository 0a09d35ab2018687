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

func unwrap(words []Word, input *Word) launch {
	program, args := words[0].Program(), words[1:]
	switch program {
	case "bash", "sh", "dash", "zsh", "ksh", "ash":
		return shell(args, input)
	case "eval":
		return launch{script: joined(args)}
	case "trap":
		if args = skipOptions(args, ""); len(args) > 1 {
			return launch{script: &args[0]}
		}
	case "alias":
		return launch{unknown: "it changes what later words mean"}
	case "find":
		return find(args)
	}
	w, ok := wrappers[program]
	if !ok {
		return launch{}
	}
	rest := skipOptions(args, w.valued)
	options := args[:len(args)-len(rest)]
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(options, func(o Word) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(o.Text, prefix) })
		})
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
		rest = append(slices.Clone(rest), Word{})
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
	script := Word{Known: true}
	for _, w := range words {
		script.Text += w.Text + " "
		script.Known = script.Known && w.Known
	}
	return &script
}

// shell finds the script after -c or on standard input. A script in a file is a program like any other.
func shell(args []Word, input *Word) launch {
	rest := skipOptions(args, "-o -O -eo -euo -euxo --rcfile --init-file")
	var letters string
	for _, option := range args[:len(args)-len(rest)] {
		if option.Text == "--version" || option.Text == "--help" {
			return launch{}
		}
		if option.Text != "-" && !strings.HasPrefix(option.Text, "--") && strings.HasPrefix(option.Text, "-") {
			letters += option.Text
		}
	}
	switch {
	case len(rest) > 0 && strings.Contains(letters, "c"):
		return launch{script: &rest[0]}
	case len(rest) > 0 && !strings.Contains(letters, "s") && (rest[0].Known || rest[0].Suffix != ""):
		return launch{}
	case input != nil:
		return launch{script: input}
	}
	return launch{script: &Word{}}
}

// find turns its actions into commands, with {} standing for the name that it looks for.
func find(args []Word) (started launch) {
	found := Word{}
	isName := func(w Word) bool { return w.Text == "-name" || w.Text == "-iname" }
	widens := func(w Word) bool { return slices.Contains([]string{"-o", "-or", "!", "-not"}, w.Text) }
	if i := slices.IndexFunc(args, isName); i >= 0 && i+1 < len(args) && !slices.ContainsFunc(args, widens) {
		found = Word{Text: args[i+1].Text, Known: args[i+1].Known, Glob: true}
	}
	for i, arg := range args {
		switch arg.Text {
		case "-delete":
			if found.Known {
				started.commands = append(started.commands, []Word{{Text: "rm", Known: true}, {Text: "-r", Known: true}, found})
			} else {
				started.unknown = "what it deletes is only known when it runs"
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			var words []Word
			for _, w := range args[i+1:] {
				if w.Text == ";" || w.Text == "+" {
					break
				}
				if w.Text == "{}" {
					w = found
				}
				words = append(words, w)
			}
			started.commands = append(started.commands, words)
		}
	}
	return started
}
