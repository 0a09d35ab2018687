package app

import (
	_ "embed" // for the help text
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/suggest"
)

// invocation is a parsed command line.
type invocation struct {
	profile    string
	config     string
	patchFiles []string
	command    *launch.Command
	args       []string // for the app or the command

	dump, dumpDefault, version, help bool
	// attended means a terminal, where the interface is what runs unless something else is named.
	attended bool
}

// parse takes the launcher's flags from anywhere before a "--", and leaves the
// rest, in order, to the app. No flag library can, as none knows the app's flags.
func parse(args []string, commands []launch.Command, attended bool) (in invocation, err error) {
	in.attended = attended
	args = spellOut(args)
	named := false // a first word has chosen what to run
	for len(args) > 0 && err == nil {
		word := args[0]
		chosen := named || in.profile != "" || in.config != ""
		switch {
		case word == "--":
			// Directly after the launcher's flags, it only marks where the app's begin.
			if !named && len(in.args) == 0 && !startsWithDashedText(args[1:]) {
				args = args[1:]
			}
			in.args, args = append(in.args, args...), nil
		case !chosen && len(in.args) == 0 && !strings.HasPrefix(word, "-"):
			named, args, err = true, args[1:], in.choose(word, args[1:], commands)
		case word == "plugin" && !named && len(in.args) == 0:
			err = errors.New(`"plugin" goes first: dsh plugin --profile NAME ARGS`)
		default:
			args, err = in.flag(args)
		}
	}
	if err != nil {
		return in, err
	}
	return in, in.check()
}

// spellOut turns "dsh version" and "dsh help COMMAND" into their flags.
func spellOut(args []string) []string {
	switch {
	case len(args) == 1 && args[0] == "version":
		return []string{"--version"}
	case len(args) == 2 && args[0] == "help":
		return []string{args[1], "--help"}
	}
	return args
}

// startsWithDashedText recognises a task such as "- mend this", which an app would take for a flag.
func startsWithDashedText(args []string) bool {
	return len(args) > 0 && strings.HasPrefix(args[0], "-") && strings.ContainsAny(args[0], " \n")
}

// choose acts on the first word of the command line.
func (in *invocation) choose(word string, rest []string, commands []launch.Command) error {
	if i := slices.IndexFunc(commands, func(c launch.Command) bool { return c.Name == word }); i >= 0 {
		in.command = &commands[i]
		return nil
	}
	switch {
	case word == "run":
		in.profile = taskProfile
	case word == "help":
		in.args = []string{"--help"}
	case shippedProfiles()[word] != nil:
		in.profile = word
	default:
		names := []string{"run"}
		for _, command := range commands {
			names = append(names, command.Name)
		}
		// A mistyped command must not be sent to a model, but "dsh fix the build" needs no quotes.
		names = slices.AppendSeq(names, maps.Keys(shippedProfiles()))
		hint := suggest.Hint(word, names)
		if !in.attended || hint != "" && !readsAsPrompt(word, rest, names) {
			return fmt.Errorf("unknown command %q%s\nFor a task, type: dsh run \"the task\"; for the other commands: dsh --help", word, hint)
		}
		in.profile, in.args = interactive, []string{word}
	}
	return nil
}

// readsAsPrompt is for a first word that resembles a command. With more words after
// it, only a close likeness is a slip: "rnu" and "sesion" are, "we" and "test" are not.
func readsAsPrompt(word string, rest, commands []string) bool {
	if strings.ContainsFunc(word, unicode.IsSpace) || strings.HasPrefix(word, "/") {
		return true
	}
	meant := suggest.Nearest(word, commands)
	shuffled := slices.Equal(slices.Sorted(strings.SplitSeq(word, "")), slices.Sorted(strings.SplitSeq(meant, "")))
	return len(rest) > 0 && !shuffled && levenshtein.ComputeDistance(word, meant) > len(meant)/4
}

// flag consumes one flag of the launcher's, or passes one word to the app.
func (in *invocation) flag(args []string) (rest []string, err error) {
	word, rest := args[0], args[1:]
	switches := map[string]*bool{"--dump-config": &in.dump, "--dump-default-config": &in.dumpDefault, "--version": &in.version, "-V": &in.version}
	if on := switches[word]; on != nil {
		*on = true
		return rest, nil
	}
	name, value, inline := strings.Cut(word, "=")
	single := map[string]*string{"--profile": &in.profile, "--config": &in.config}[name]
	if single == nil && name != "--patch" {
		in.args = append(in.args, word)
		return rest, nil
	}
	if !inline && len(rest) > 0 && !strings.HasPrefix(rest[0], "--") {
		value, rest = rest[0], rest[1:]
	}
	switch {
	case value == "":
		return nil, fmt.Errorf("%s needs a value", name)
	case single == nil:
		in.patchFiles = append(in.patchFiles, value)
	default:
		*single = value
	}
	return rest, nil
}

func (in *invocation) check() error {
	dumps, chosen := in.dump || in.dumpDefault, in.profile != "" || in.config != ""
	switch {
	case in.profile != "" && in.config != "":
		return errors.New("--config runs a file of rows in place of a profile; to add rows to a profile, use --patch")
	case in.dumpDefault && (in.dump || len(in.patchFiles) > 0):
		return errors.New("--dump-default-config shows the bundles alone, so it can't go with --patch or --dump-config")
	case dumps && len(in.args) > 0:
		return fmt.Errorf("a dump starts nothing, so it takes no %q", in.args[0])
	case chosen:
	case dumps || in.command != nil:
		in.profile = taskProfile
	case launch.WantsHelp(in.args):
		in.help = true
	case in.attended:
		in.profile = interactive
	case !in.version && len(in.args)+len(in.patchFiles) > 0:
		return errors.New(`say what to run, such as: dsh run "the task"; for the other commands: dsh --help`)
	}
	return nil
}

//go:embed usage.txt
var usageText string

func (l *launcher) usage() string {
	var list strings.Builder
	for _, command := range l.commands {
		fmt.Fprintf(&list, "  dsh %-26s%s\n", command.Name+" ...", command.Summary)
	}
	return strings.Replace(usageText, "{commands}\n", list.String(), 1)
}
