package mcp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/mcp"
)

var (
	// runners take code, or settings that name code, from their working folder.
	runners = []string{
		"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "tsx", "ts-node", "uv", "poetry", "pipenv", "pdm", "hatch",
		"go", "cargo", "dotnet", "bundle", "composer", "mvn", "gradle", "mix", "swift", "make", "just", "mise",
	}
	// interpreters do so too, unless they are given a script and nothing before it.
	interpreters = []string{"node", "python", "py", "ruby", "php", "perl", "java"}
	// shells run what their arguments name.
	shells  = []string{"sh", "bash", "dash", "zsh", "env", "cmd", "pwsh", "powershell"}
	scripts = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".php", ".pl", ".jar", ".sh"}
)

// confinement is the sandbox of a server that starts in a project, unless the agent has
// none. Trust covers .mcp.json, and any program may load more from its working folder.
func (s *service) confinement(a agent.Agent, root string) *machine.Policy {
	if sandbox, ok := machine.Sandbox.Lookup(s.c); !ok || sandbox.Standing(a).Mode == machine.FullAccess {
		return nil
	}
	return &machine.Policy{Mode: machine.WorkspaceWrite, WorkspaceRoot: root, Apart: true}
}

// place keeps a user's server that names no folder from running a workspace's code unconfined.
func (s *service) place(config *mcp.ServerConfig) (*machine.Policy, error) {
	run, ok := launch.Service.Lookup(s.c)
	if !ok || config.Transport != mcp.Stdio || config.Cwd != "" {
		return nil, nil
	}
	switch reachOf(wordsOf(config.Command, config.Args)) {
	case names:
		return s.confinement(nil, run.Cwd), nil
	case searches:
		config.Cwd = filepath.Join(run.Home, "mcp", config.ServerName)
		return nil, os.MkdirAll(config.Cwd, 0o700)
	}
	return nil, nil
}

// reach is how a command gets at code in its working folder.
type reach int

const (
	ignores  reach = iota
	searches       // it would run what it found there, and works as well in an empty one
	names          // it is told to run something there
)

// reachOf goes by the words' form alone, as the agent decides which files exist.
func reachOf(words []string) reach {
	searching, program := searchesForCode(words), words[0]
	runsArguments := searching || slices.ContainsFunc(words, func(word string) bool { return isOneOf(shells, word) })
	switch {
	case !filepath.IsAbs(program) && filepath.Base(program) != program,
		slices.ContainsFunc(words[1:], isRelativeScript),
		runsArguments && slices.ContainsFunc(words, startsWithDots):
		return names
	case searching:
		return searches
	}
	return ignores
}

// wordsOf splits each argument that may be a shell's command line, or an option with
// its value. An absolute path stays whole, spaces and all, unless it follows a -c.
func wordsOf(command string, args []string) []string {
	words, isCommandLine := []string{command}, false
	for _, arg := range args {
		if !isCommandLine && (filepath.IsAbs(arg) || isURL(arg)) {
			words = append(words, arg)
		} else {
			words = append(words, strings.FieldsFunc(arg, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()'"=`, r) })...)
		}
		option := strings.ToLower(arg)
		isCommandLine = option == "/c" || option == "-command" || strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c")
	}
	return words
}

func isURL(word string) bool {
	return strings.Contains(word, "://") && !strings.ContainsFunc(word, unicode.IsSpace)
}

func isRelativeScript(word string) bool {
	return slices.Contains(scripts, filepath.Ext(word)) && !filepath.IsAbs(word) && !isURL(word)
}

func startsWithDots(word string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(word), "/")
	return first == "." || first == ".."
}

// isOneOf ignores a program's folder and version, as in /usr/bin/python3.12.
func isOneOf(programs []string, word string) bool {
	name := filepath.Base(word)
	for _, windows := range []string{".exe", ".cmd"} {
		name = strings.TrimSuffix(name, windows)
	}
	return slices.Contains(programs, strings.TrimRight(name, "0123456789."))
}

func searchesForCode(words []string) bool {
	for i, word := range words {
		givenScript := i+1 < len(words) && filepath.IsAbs(words[i+1]) && filepath.Ext(words[i+1]) != ""
		if isOneOf(runners, word) || isOneOf(interpreters, word) && !givenScript {
			return true
		}
	}
	return false
}
