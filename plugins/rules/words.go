package rules

import (
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/shellscan"
)

// commandLine is a command's words, sorted into options and the rest.
type commandLine struct {
	operands []shellscan.Word // the program first
	options  []string         // -rf as -r and -f; --depth=1 as --depth
	open     bool             // an unknown word may be any option
}

func split(words []shellscan.Word) (line commandLine) {
	ended := false
	for _, w := range words {
		switch {
		case ended || !strings.HasPrefix(w.Text, "-") || w.Known && w.Text == "-":
			line.operands = append(line.operands, w)
			line.open = line.open || !ended && !w.Known && w.Text == "" && w.Suffix == ""
		case w.Known && w.Text == "--":
			ended = true
		case strings.HasPrefix(w.Text, "--"):
			name, _, valued := strings.Cut(w.Text, "=")
			line.options = append(line.options, name)
			line.open = line.open || !w.Known && !valued
		default:
			for _, letter := range w.Text[1:] {
				line.options = append(line.options, "-"+string(letter))
			}
			line.open = line.open || !w.Known
		}
	}
	return line
}

// has reports whether one of the options is given. Programs take a long one by its start.
func (l commandLine) has(options ...string) fit {
	for _, given := range l.options {
		if slices.ContainsFunc(options, func(option string) bool { return option == given || len(given) > 3 && strings.HasPrefix(option, given) }) {
			return yes
		}
	}
	return min(perhaps, fitIf(l.open))
}

// normalize drops the program's folder, and the options that git takes before its subcommand.
func normalize(words []shellscan.Word) []shellscan.Word {
	if len(words) == 0 {
		return nil
	}
	program, rest := words[0], words[1:]
	program.Text, program.Known = program.Program(), program.Program() != ""
	for program.Text == "git" && len(rest) > 0 && strings.HasPrefix(rest[0].Text, "-") {
		taken := 1
		if slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}, rest[0].Text) {
			taken = min(2, len(rest))
		}
		rest = rest[taken:]
	}
	return append([]shellscan.Word{program}, rest...)
}
