// Package completion is dsh completion. Its candidates come from the program's
// own help, so they can't fall behind it, and a custom binary's commands have them too.
package completion

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

//go:embed dsh.bash dsh.zsh dsh.fish
var scripts embed.FS

const help = `Usage:
  dsh completion bash    In ~/.bashrc: eval "$(dsh completion bash)"
  dsh completion zsh     In ~/.zshrc, after compinit: eval "$(dsh completion zsh)"
  dsh completion fish    Save it as ~/.config/fish/completions/dsh.fish
`

// Command prints a shell's script. The scripts call it back as "for -- WORD...".
var Command = launch.Command{
	Name: "completion", Summary: "print completions for bash, zsh or fish", Standalone: true,
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:completion",
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error { return launch.Run(c, main) },
	}),
}

func main(ctx context.Context, run *launch.Launch, args []string) (err error) {
	text := []byte(help)
	switch {
	case len(args) > 2 && args[0] == "for":
		text = []byte(strings.Join(append(candidates(ctx, args[2:]), ""), "\n"))
	case launch.WantsHelp(args):
	default:
		if text, err = scripts.ReadFile("dsh." + strings.Join(args, " ")); err != nil {
			return errors.New("name a shell: dsh completion bash, zsh or fish")
		}
	}
	_, err = fmt.Fprintf(run.Stdout, "%s", text)
	return err
}

// candidates completes the last word. With none, the shell offers files.
func candidates(ctx context.Context, words []string) []string {
	word, before := words[len(words)-1], words[:len(words)-1]
	general := output(ctx, "--help")
	command, found := "tui", matches(`(?m)^  dsh ([a-z][\w-]*)`, general)
	if len(before) > 0 && slices.Contains(found, before[0]) {
		command = before[0]
	}
	switch {
	case strings.HasPrefix(word, "-"):
		found = matches(`[\s\[](--[a-z][a-z-]*)`, general+output(ctx, command, "--help"))
	case len(before) == 0:
	case strings.HasPrefix(before[len(before)-1], "-"):
		found = values(ctx, command, before[len(before)-1])
	case takesSession(ctx, command, before):
		found = sessionIDs(ctx)
	case len(before) == 1:
		found = verbs(command, output(ctx, command, "--help"))
	default:
		found = nil
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(c string) bool { return !strings.HasPrefix(c, word) })
}

// verbs reads a command's second words from its usage lines, or from a list below them.
func verbs(command, help string) []string {
	usage := `(?m)^\s*(?:Usage: +)?dsh ` + command + ` `
	return matches(`(\w+)`, strings.Join(slices.Concat(
		matches(usage+`(?:\[[^\]]*\] )*([a-z][a-z|]*)`, help),
		matches(usage+`\[([a-z]+(?: \| [a-z]+)+)\]`, help),
		matches(`(?m)^  ([a-z]+) [ A-Z[]`, help),
	), " "))
}

// takesSession reports whether the usage of sessions or replay has an ID after these words.
func takesSession(ctx context.Context, command string, before []string) bool {
	return (command == "sessions" || command == "replay") &&
		matches(`dsh `+regexp.QuoteMeta(strings.Join(before, " "))+` (?:\[flags\] )?(ID)`, output(ctx, command, "--help")) != nil
}

func sessionIDs(ctx context.Context) []string {
	return matches(`"id": ?"([\w.-]+)"`, output(ctx, "sessions", "list", "--json"))
}

// values lists the ids of sessions, or the choices that a flag's help names.
func values(ctx context.Context, command, flag string) []string {
	if flag == "--resume" || flag == "-r" {
		return sessionIDs(ctx)
	}
	help := output(ctx, command, "--help")
	if spelt := matches(regexp.QuoteMeta(flag)+` ([a-z]+(?:\|[a-z]+)+)`, help); spelt != nil {
		return strings.Split(spelt[0], "|")
	}
	listed := matches(regexp.QuoteMeta(flag)+` .*(?::|such as) (.*)`, help)
	return matches(`(?:^| )([a-z][\w-]*)`, strings.NewReplacer(" or one of yours", "", " or ", " ").Replace(strings.Join(listed, " ")))
}

func matches(pattern, text string) (found []string) {
	compiled, err := regexp.Compile(pattern)
	if err != nil { // a word that the user typed is not UTF-8
		return nil
	}
	for _, match := range compiled.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// output runs this program. A completion that fails offers nothing, as an error would garble the user's line.
func output(ctx context.Context, args ...string) string {
	self, _ := os.Executable()
	text, _ := exec.CommandContext(ctx, self, args...).Output()
	return string(text)
}
